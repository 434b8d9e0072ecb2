add_executable(wherry_tool agree.c cache.c devices.c inspect.c json.c linked.c main.c pack.c
                           scan.c warm.c)
add_executable(Wherry::tool ALIAS wherry_tool)
target_link_libraries(wherry_tool PRIVATE wherry_cache wherry_image wherry_base wherry)
# Every kernel depends on this file, so a change to the library must not link it again.
set_target_properties(wherry_tool PROPERTIES OUTPUT_NAME wherry EXPORT_NAME tool
                      RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}" LINK_DEPENDS_NO_SHARED ON)
