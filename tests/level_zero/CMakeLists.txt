if(NOT TARGET wherry_plugin_level_zero OR NOT TARGET wherry_ze_test_driver)
  message(STATUS "Leaving out the Level Zero tests: the plugin or the test driver is not built")
  return()
endif()

include(Rigs.cmake)

# The plugin alone, linked into its tests.

add_library(wherry_ze_direct STATIC direct.c $<TARGET_OBJECTS:wherry_level_zero_objects>)
target_include_directories(wherry_ze_direct SYSTEM PUBLIC "${WHERRY_LEVEL_ZERO_DIR}")
target_link_libraries(wherry_ze_direct PUBLIC wherry_test_kernels wherry_image)
foreach(name capture_test clock_test misuse plugin_test refusal_test)
  wherry_add_test_program(ze_${name} SOURCES ${name}.c LIBRARIES wherry_ze_direct)
endforeach()

add_test(NAME ze.clock COMMAND ze_clock_test)
set_tests_properties(ze.clock PROPERTIES LABELS level_zero)
wherry_add_rig_test(plugin COMMAND ze_plugin_test TAG ze-test-driver)
wherry_add_rig_test(plugin-peers COMMAND ze_plugin_test RIGS "^ze-current-new"
                    ENV WHERRY_ZE_TEST_PEER=1)
wherry_add_rig_test(refusals COMMAND ze_refusal_test RIGS "^ze-(1.3-old|current-new)")

# Each pattern that fails a test must be seen to match. A stale handle must be stopped by the
# loader's lifetime checker, before the driver can call it a violation.
foreach(misuse leak violation stale)
  wherry_add_rig_test(notices-${misuse} COMMAND ze_misuse ${misuse} RIGS "^ze-current-new")
endforeach()
set(notices ze-current-new-loader.notices)
set_tests_properties(${notices}-leak PROPERTIES PASS_REGULAR_EXPRESSION "${ze_leak_pattern}"
                                                FAIL_REGULAR_EXPRESSION "${ze_violation_pattern}")
set_tests_properties(${notices}-violation PROPERTIES
                     PASS_REGULAR_EXPRESSION "${ze_violation_pattern}")
set_property(TEST ${notices}-violation PROPERTY FAIL_REGULAR_EXPRESSION)
set_tests_properties(${notices}-stale PROPERTIES
                     PASS_REGULAR_EXPRESSION "gave ZE_RESULT_ERROR_INVALID_NULL_HANDLE"
                     FAIL_REGULAR_EXPRESSION "${ze_violation_pattern}")

# Intel's driver in capture mode. It is no rig, as it runs no kernels.

set(intel "${WHERRY_DEPS_DIR}/intel-gpu")
set(intel_driver "${intel}/lib/libze_intel_gpu.so.1")

function(wherry_add_capture_test name)
  foreach(loader old new)
    set(test ze-intel-${loader}-loader.${name})
    set(needs "${intel_driver}")
    set(env ${ze_validation} "ZE_ENABLE_ALT_DRIVERS=${intel_driver}" NEOReadDebugKeys=1
            SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp AUBDumpCaptureFileName=/dev/null
            WHERRY_DEVICE_SELECTOR=level_zero:*)
    if(loader STREQUAL new)
      list(APPEND needs "${ze_new_loader_dir}/libze_loader.so.1")
      list(APPEND env ${ze_checkers} "LD_LIBRARY_PATH=${intel}/lib:${ze_new_loader_dir}")
    else()
      list(APPEND env "LD_LIBRARY_PATH=${intel}/lib")
    endif()
    # The capture would take a gigabyte. A driver that ignores its name writes it here.
    set(folder "${PROJECT_BINARY_DIR}/tests/run/${test}")
    file(MAKE_DIRECTORY "${folder}")
    add_test(NAME ${test} COMMAND ${ARGN} WORKING_DIRECTORY "${folder}")
    set_tests_properties(${test} PROPERTIES LABELS level_zero ENVIRONMENT "${env}" TIMEOUT 600
                         REQUIRED_FILES "${needs}" FAIL_REGULAR_EXPRESSION "${ze_leak_pattern}")
  endforeach()
endfunction()

wherry_add_capture_test(capture ze_capture_test)
