# Only the headers are needed to build: the plugin opens the loader when it starts.
find_path(WHERRY_LEVEL_ZERO_DIR level_zero/ze_api.h)
if(NOT WHERRY_LEVEL_ZERO_DIR)
  message(STATUS "Leaving out the Level Zero plugin: no level_zero/ze_api.h (install libze-dev)")
  return()
endif()

# The tests link these too, to come between the plugin and the loader.
add_library(wherry_level_zero_objects OBJECT checker.c clock.c context.c device.c event.c graph.c identity.c
                                             kernel.c loader.c native.c partition.c plugin.c
                                             program.c shape.c spirv.c stream.c transfer.c)
target_include_directories(wherry_level_zero_objects PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_include_directories(wherry_level_zero_objects SYSTEM PUBLIC "${WHERRY_LEVEL_ZERO_DIR}"
                                                            PRIVATE "${WHERRY_SPIRV_HEADERS_DIR}")

wherry_add_plugin(level_zero SOURCES $<TARGET_OBJECTS:wherry_level_zero_objects>
                  LIBRARIES ${CMAKE_DL_LIBS})
