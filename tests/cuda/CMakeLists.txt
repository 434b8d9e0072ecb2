if(NOT TARGET wherry_plugin_cuda)
  message(STATUS "Leaving out the CUDA plugin's tests, with the plugin")
  return()
endif()

option(WHERRY_TEST_CUDA "Also test on this machine's NVIDIA GPU, through CUDA" OFF)
if(WHERRY_TEST_CUDA)
  # NVIDIA's driver maps memory into the gap between ASan's shadows.
  wherry_add_rig(cuda BACKEND cuda FORMAT ptx ENV ASAN_OPTIONS=protect_shadow_gap=0:intercept_tls_get_addr=0
    "LSAN_OPTIONS=suppressions='${PROJECT_SOURCE_DIR}/tests/opencl/drivers.supp':print_suppressions=0")
endif()

# The test links it, so the plugin finds it already loaded.
add_library(wherry_fake_cuda SHARED fake.c)
target_include_directories(wherry_fake_cuda SYSTEM PUBLIC "${WHERRY_CUDA_DIR}")
target_include_directories(wherry_fake_cuda PRIVATE "${PROJECT_SOURCE_DIR}/tests")
set_target_properties(wherry_fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                                  C_VISIBILITY_PRESET default)

wherry_add_test_program(cuda_calls_test SOURCES calls_test.c code_test.c fixture.c
                        LIBRARIES wherry_plugin_harness wherry_fake_cuda)
add_dependencies(cuda_calls_test wherry_plugin_cuda)
find_program(WHERRY_PTXAS ptxas HINTS "${WHERRY_CUDA_DIR}/../bin" PATHS /usr/local/cuda/bin)
set(ptxas "")
if(WHERRY_PTXAS)
  set(ptxas "PTXAS=${WHERRY_PTXAS}")
endif()
add_test(NAME cuda.calls COMMAND cuda_calls_test)
set_tests_properties(cuda.calls PROPERTIES LABELS cuda FAIL_REGULAR_EXPRESSION "CUDA violation"
  ENVIRONMENT "WHERRY_TEST_PLUGIN=$<TARGET_FILE:wherry_plugin_cuda>;${ptxas}")
