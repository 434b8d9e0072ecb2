# Only the headers are needed to build: the plugin opens the loader when it starts.
find_path(WHERRY_LEVEL_ZERO_DIR level_zero/ze_api.h)
find_path(WHERRY_SPIRV_HEADERS_DIR spirv/unified1/spirv.h REQUIRED)
if(NOT WHERRY_LEVEL_ZERO_DIR)
  message(STATUS "Leaving out the Level Zero plugin: no level_zero/ze_api.h (install libze-dev)")
  return()
endif()

wherry_add_plugin(level_zero
  SOURCES clock.c context.c device.c event.c kernel.c loader.c plugin.c program.c shape.c stream.c
          transfer.c
  LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(wherry_plugin_level_zero SYSTEM PRIVATE "${WHERRY_LEVEL_ZERO_DIR}"
                                                                   "${WHERRY_SPIRV_HEADERS_DIR}")
