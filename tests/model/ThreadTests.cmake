# What runs under ThreadSanitizer: the tests <rig>.threads.*, which the target thread_tests builds.

add_custom_target(thread_tests)
add_dependencies(thread_tests wherry_plugin_mock wherry_plugin_opencl wherry_strict_opencl)
if(TARGET wherry_ze_test_driver)
  add_dependencies(thread_tests wherry_plugin_level_zero wherry_ze_test_driver)
endif()

# add_thread_test(<name> <rigs> <program> [<VAR=value>...])
function(add_thread_test name rigs program)
  add_dependencies(thread_tests ${program})
  wherry_add_rig_test(threads.${name} COMMAND ${program} RIGS "^(${rigs})$"
                      ENV TSAN_OPTIONS=halt_on_error=1 ${ARGN})
endfunction()

wherry_add_test_program(model_race SOURCES race.c LIBRARIES runtime_test_support)
add_thread_test(notices_a_race mock model_race)
set_tests_properties(mock.threads.notices_a_race PROPERTIES
                     PASS_REGULAR_EXPRESSION "data race.*global 'unguarded'")

foreach(name bundle graph memory queue scenarios)
  add_thread_test(${name} mock runtime_${name}_test)
endforeach()
add_thread_test(model mock model_scheduler_test WHERRY_TEST_SEEDS=1-16)
add_thread_test(model mock-marks model_scheduler_test WHERRY_TEST_SEEDS=17-20)
add_thread_test(model "pocl|ze-1.3-old-loader|ze-current-new-loader" model_scheduler_test
                WHERRY_TEST_SEEDS=1-3)
add_fake_cuda_test(threads.model model_scheduler_test TSAN_OPTIONS=halt_on_error=1)
if(TARGET sycl_model_test)
  add_thread_test(sycl mock sycl_model_test WHERRY_TEST_NO_KERNELS=1)
endif()
