# The ways in which tests reach a Level Zero device: both personalities of the test driver, each
# under the distribution's loader and under a current one.

option(WHERRY_TEST_LEVEL_ZERO_HARDWARE "Also test on this machine's own Level Zero GPU" OFF)

set(ze_validation ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1)
set(ze_new_loader_dir "${WHERRY_DEPS_DIR}/level-zero/lib")
set(ze_checkers ZE_ENABLE_HANDLE_LIFETIME=1 ZEL_ENABLE_BASIC_LEAK_CHECKER=1)
set(ze_pocl_vendors "${WHERRY_DEPS_DIR}/pocl/etc/OpenCL/vendors")
set(ze_pocl_icd "${ze_pocl_vendors}/pocl.icd")

set(ze_sanitizers)
if(WHERRY_SANITIZE)
  # LLVM inside the drivers replaces the signal stack, which ASan then fails to unmap. And Intel's
  # compiler gives C++'s delete a wrong size.
  set(ze_sanitizers ASAN_OPTIONS=use_sigaltstack=0:new_delete_type_mismatch=0:intercept_tls_get_addr=0
      "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/drivers.supp':print_suppressions=0")
endif()
set(ze_pocl "OCL_ICD_VENDORS=${ze_pocl_vendors}/" "POCL_CACHE_DIR=${WHERRY_DEPS_DIR}/pocl-cache"
            ${ze_sanitizers})

# Neither a violation nor a leak changes the exit status.
set(ze_violation_pattern "ze-test-driver: violation:")
set(ze_leak_pattern "---> LEAK = ")

foreach(api 1.3 current)
  set(env ${ze_validation} "ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:wherry_ze_test_driver>"
          WHERRY_ZE_TEST_API=${api} ${ze_pocl})
  wherry_add_rig(ze-${api}-old-loader BACKEND level_zero NEEDS "${ze_pocl_icd}" ENV ${env}
                 FAIL_ON "${ze_violation_pattern}" TAGS ze-test-driver)
  wherry_add_rig(ze-${api}-new-loader BACKEND level_zero
                 NEEDS "${ze_pocl_icd}" "${ze_new_loader_dir}/libze_loader.so.1"
                 ENV ${env} ${ze_checkers} "LD_LIBRARY_PATH=${ze_new_loader_dir}"
                 FAIL_ON "${ze_violation_pattern}" "${ze_leak_pattern}" TAGS ze-test-driver)
endforeach()

if(WHERRY_TEST_LEVEL_ZERO_HARDWARE)
  wherry_add_rig(ze-hardware BACKEND level_zero ENV ${ze_sanitizers})
endif()
