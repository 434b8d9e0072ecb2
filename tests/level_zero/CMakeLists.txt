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

# Through the public C API.

add_library(wherry_ze_app STATIC app.c)
target_link_libraries(wherry_ze_app PUBLIC wherry wherry_test_kernels)
add_dependencies(wherry_ze_app wherry_plugin_level_zero)
foreach(name exit_test runtime_test selection_test)
  wherry_add_test_program(ze_${name} SOURCES ${name}.c LIBRARIES wherry_ze_app)
endforeach()

wherry_add_rig_test(runtime COMMAND ze_runtime_test TAG ze-test-driver)

# With layers the loader reports leaks before the late release, so its leak checker is off.
foreach(when handler destructor)
  wherry_add_rig_test(exit-${when} COMMAND ze_exit_test ${when} works RIGS "^ze-current"
                      ENV ZE_ENABLE_VALIDATION_LAYER=0)
  wherry_add_rig_test(exit-${when}-with-layers COMMAND ze_exit_test ${when} refused
                      RIGS "^ze-current" ENV ZEL_ENABLE_BASIC_LEAK_CHECKER=0)
endforeach()

# wherry_add_loader_test(<name> COMMAND <argument>... [LIBRARIES <folder>] [NEEDS <file>...]
#                        [ENV <VAR=value>...] [PRINTS <regex>])
#
# For what no rig gives. Adds ze-old-loader.<name> and ze-new-loader.<name>.
function(wherry_add_loader_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LIBRARIES;PRINTS" "COMMAND;NEEDS;ENV")
  foreach(loader old new)
    set(test ze-${loader}-loader.${name})
    set(env ${ze_validation} ${ze_sanitizers})
    if(loader STREQUAL new)
      list(APPEND arg_NEEDS "${ze_new_loader_dir}/libze_loader.so.1")
      list(APPEND arg_LIBRARIES "${ze_new_loader_dir}")
      list(APPEND env ${ze_checkers})
    endif()
    list(JOIN arg_LIBRARIES : libraries)
    list(APPEND env "LD_LIBRARY_PATH=${libraries}" ${arg_ENV})
    set(folder "${PROJECT_BINARY_DIR}/tests/run/ze-${loader}-loader")
    file(MAKE_DIRECTORY "${folder}")
    add_test(NAME ${test} COMMAND ${arg_COMMAND} WORKING_DIRECTORY "${folder}")
    set_tests_properties(${test} PROPERTIES LABELS level_zero ENVIRONMENT "${env}" TIMEOUT 600
                         REQUIRED_FILES "${arg_NEEDS}"
                         FAIL_REGULAR_EXPRESSION "${ze_leak_pattern};Sanitizer")
    if(arg_PRINTS)
      set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION "${arg_PRINTS}")
    endif()
  endforeach()
endfunction()

# Without a driver, and without a loader: the dynamic linker stops at a file that is no library.

set(no_driver NEEDS "${ze_pocl_icd}" ENV ${ze_pocl} ZE_ENABLE_ALT_DRIVERS=libze_absent.so)
set(no_loader "${CMAKE_CURRENT_BINARY_DIR}/no-loader")
file(WRITE "${no_loader}/libze_loader.so.1" "")
wherry_add_loader_test(no-driver COMMAND ze_selection_test none ${no_driver})
wherry_add_loader_test(no-loader COMMAND ze_selection_test none LIBRARIES "${no_loader}"
                       ${no_driver})
wherry_add_loader_test(no-driver-devices COMMAND Wherry::tool devices ${no_driver}
                       PRINTS "level_zero[^\n]*no Level Zero driver[^\n]*libze-intel-gpu1")
wherry_add_loader_test(no-loader-devices COMMAND Wherry::tool devices LIBRARIES "${no_loader}"
                       ${no_driver} PRINTS "level_zero[^\n]*loader cannot be opened[^\n]*libze1")

# Intel's driver in capture mode, which runs no kernels. Its capture would take a gigabyte, and ASan
# refuses its deep binding. The same packages give the same GPU to OpenCL.

set(intel "${WHERRY_DEPS_DIR}/intel-gpu")
set(intel_vendors "${CMAKE_CURRENT_BINARY_DIR}/intel-vendors")
file(WRITE "${intel_vendors}/intel.icd" "${intel}/lib/libigdrcl.so\n")
set(capture LIBRARIES "${intel}/lib" NEEDS "${intel}/lib/libze_intel_gpu.so.1"
    ENV "ZE_ENABLE_ALT_DRIVERS=${intel}/lib/libze_intel_gpu.so.1" "OCL_ICD_VENDORS=${intel_vendors}/"
        NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp
        AUBDumpCaptureFileName=/dev/null DisableDeepBind=1)
wherry_add_loader_test(intel COMMAND ze_capture_test ${capture})
wherry_add_loader_test(intel-selection COMMAND ze_selection_test both ${capture})
wherry_add_loader_test(intel-devices COMMAND Wherry::tool devices ${capture}
                       PRINTS "level_zero:0[^\n]*Intel.*opencl:0[^\n]*Intel")
list(APPEND capture ZE_ENABLE_VALIDATION_LAYER=0 WHERRY_DEVICE_SELECTOR=level_zero:*)
foreach(when handler destructor)
  wherry_add_loader_test(intel-exit-${when} COMMAND ze_exit_test ${when} works ${capture})
endforeach()
add_library(ze_late_library MODULE ../life/late.c)
wherry_add_loader_test(intel-exit-library
                       COMMAND ze_exit_test library $<TARGET_FILE:ze_late_library> ${capture}
                       "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/shut-down.supp'")

# The project's own kernels, through spirv-val and Intel's offline compiler.

wherry_add_test_program(ze_extract_spirv SOURCES extract_spirv.c LIBRARIES wherry_image)
foreach(folder tests/kernels examples)
  cmake_path(GET folder FILENAME name)
  add_test(NAME ze.ocloc-${name}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-kernels" $<TARGET_FILE:ze_extract_spirv>
                   "${WHERRY_DEPS_DIR}" "${PROJECT_BINARY_DIR}/${folder}")
  set_tests_properties(ze.ocloc-${name} PROPERTIES LABELS level_zero TIMEOUT 600
                       REQUIRED_FILES "${intel}/bin/ocloc;${WHERRY_DEPS_DIR}/pocl/bin/spirv-val")
endforeach()
