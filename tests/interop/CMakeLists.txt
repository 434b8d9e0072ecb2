# Programs that use a driver beside Wherry, as a vendor's library does.
if(NOT TARGET wherry_plugin_opencl OR NOT TARGET wherry_plugin_level_zero)
  add_test(NAME interop.needs_both_plugins COMMAND "${CMAKE_COMMAND}" -E false)
  return()
endif()
find_package(OpenCL REQUIRED)

add_library(interop_raw STATIC raw_level_zero.c raw_opencl.c)
target_include_directories(interop_raw PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_include_directories(interop_raw SYSTEM PUBLIC "${WHERRY_LEVEL_ZERO_DIR}")
target_compile_definitions(interop_raw PUBLIC CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(interop_raw PUBLIC OpenCL::OpenCL ${CMAKE_DL_LIBS})

wherry_add_test_program(interop_test SOURCES native_test.c LIBRARIES interop_raw runtime_test_support)
wherry_add_rig_test(interop COMMAND interop_test RIGS "^(pocl|discrete|intel|ze-.*)$")

wherry_add_test_program(sub_device_test SOURCES sub_device_test.c LIBRARIES runtime_test_support)
# PoCL shows as many compute units as it is told to, whatever the machine has.
wherry_add_rig_test(sub_devices COMMAND sub_device_test RIGS "^(mock|pocl|intel|ze-.*-new-loader)$"
                    ENV POCL_CPU_MAX_CU_COUNT=4)
