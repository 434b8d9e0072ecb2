add_executable(wherry_tool agree.c cache.c devices.c inspect.c json.c linked.c main.c pack.c
                           scan.c settings.c warm.c doctor/backends.c doctor/caches.c doctor/child.c
                           doctor/compiler.c doctor/devices.c doctor/doctor.c doctor/hardware.c
                           doctor/opencl_drivers.c doctor/probe.c doctor/report.c doctor/settings.c)
add_executable(Wherry::tool ALIAS wherry_tool)
target_link_libraries(wherry_tool PRIVATE wherry_cache wherry_image wherry_base wherry ${CMAKE_DL_LIBS})
target_include_directories(wherry_tool PRIVATE "${WHERRY_SPIRV_HEADERS_DIR}")
# Every kernel depends on this file, so a change to the library must not link it again.
set_target_properties(wherry_tool PROPERTIES OUTPUT_NAME wherry EXPORT_NAME tool
                      RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}" LINK_DEPENDS_NO_SHARED ON)
