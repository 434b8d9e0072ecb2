# A hostile Level Zero driver for tests, never installed. README.md says what it checks.

find_path(WHERRY_ZE_TEST_HEADERS level_zero/ze_ddi.h)
find_package(OpenCL)
if(NOT WHERRY_ZE_TEST_HEADERS OR NOT OpenCL_FOUND)
  message(WARNING "The Level Zero test driver is left out: it needs Level Zero's and OpenCL's headers")
  return()
endif()

add_library(wherry_ze_test_driver MODULE
  allocation.c append.c context.c core.c device.c engine.c event.c kernel.c launch.c list.c
  module.c opencl.c spirv.c tables.c unit.c work.c)
target_include_directories(wherry_ze_test_driver SYSTEM PRIVATE "${WHERRY_ZE_TEST_HEADERS}"
                                                                "${WHERRY_UTHASH_DIR}")
target_include_directories(wherry_ze_test_driver PRIVATE "${PROJECT_SOURCE_DIR}/include"
                                                         "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(wherry_ze_test_driver PRIVATE OpenCL::OpenCL Threads::Threads)
# The loader unloads its drivers at exit, while OpenCL's threads still run.
target_link_options(wherry_ze_test_driver PRIVATE "LINKER:-z,nodelete"
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(wherry_ze_test_driver PROPERTIES
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

add_subdirectory(tests)
