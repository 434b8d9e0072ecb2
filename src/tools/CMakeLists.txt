add_executable(wherry_tool agree.c inspect.c json.c main.c pack.c scan.c source.c)
add_executable(Wherry::tool ALIAS wherry_tool)
target_link_libraries(wherry_tool PRIVATE wherry_image wherry_base)
set_target_properties(wherry_tool PROPERTIES OUTPUT_NAME wherry EXPORT_NAME tool
                                             RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}")
