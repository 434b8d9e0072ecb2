# The driver's own tests, through the system's loader and through the newer one in the deps folder.

find_library(WHERRY_ZE_TEST_LOADER ze_loader REQUIRED)

foreach(name kernels importer exporter counter)
  add_custom_command(OUTPUT ${name}.spv DEPENDS ${name}.cl VERBATIM
    COMMAND "${WHERRY_CLANG}" --target=spirv64v1.2 -fintegrated-objemitter -cl-std=CL2.0 -O1
            -c "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl" -o ${name}.spv)
endforeach()

wherry_add_test_program(ze_test_driver_tests
  SOURCES fixture.c test_arguments.c test_devices.c test_lifetimes.c test_modules.c test_order.c
          kernels.spv importer.spv exporter.spv counter.spv
  LIBRARIES "${WHERRY_ZE_TEST_LOADER}")
target_include_directories(ze_test_driver_tests SYSTEM PRIVATE "${WHERRY_ZE_TEST_HEADERS}")
add_dependencies(ze_test_driver_tests wherry_ze_test_driver)

# Runs one group of tests, with more environment variables as the remaining arguments.
function(add_driver_test group loader api)
  set(name ze_test_driver.${group}.${loader}_loader.${api})
  set(needs "${WHERRY_DEPS_DIR}/pocl/etc/OpenCL/vendors")
  set(environment "ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:wherry_ze_test_driver>"
      "OCL_ICD_VENDORS=${needs}" "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl-cache"
      WHERRY_ZE_TEST_API=${api} ${ARGN})
  if(loader STREQUAL new)
    list(APPEND needs "${WHERRY_DEPS_DIR}/level-zero/lib/libze_loader.so.1")
    list(APPEND environment "LD_LIBRARY_PATH=${WHERRY_DEPS_DIR}/level-zero/lib")
  endif()
  add_test(NAME ${name} COMMAND ze_test_driver_tests ${group})
  set_tests_properties(${name} PROPERTIES LABELS level_zero ENVIRONMENT "${environment}"
    REQUIRED_FILES "${needs}" TIMEOUT 300
    FAIL_REGULAR_EXPRESSION "ze-test-driver: violation:;LEAK =")
endfunction()

set(validation ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
    ZE_ENABLE_HANDLE_LIFETIME=1 ZEL_ENABLE_BASIC_LEAK_CHECKER=1)
foreach(api 1.3 current)
  foreach(loader system new)
    add_driver_test(usage ${loader} ${api} ${validation})
    # Without validation, which would refuse some of these calls before the driver saw them.
    add_driver_test(checks ${loader} ${api})
  endforeach()
  add_driver_test(newer new ${api} ${validation})
endforeach()
add_driver_test(current system current)
add_driver_test(fresh system current)
add_driver_test(settings system current WHERRY_ZE_TEST_WRAP_US=340000000 WHERRY_ZE_TEST_LOSE_AT=2
                WHERRY_ZE_TEST_LEAKS=0 WHERRY_ZE_TEST_PEER=1 WHERRY_ZE_TEST_MEMORY=1000000
                WHERRY_ZE_TEST_STUCK_MS=1)

add_driver_test(usage system bogus)
set_tests_properties(ze_test_driver.usage.system_loader.bogus PROPERTIES
                     PASS_REGULAR_EXPRESSION "WHERRY_ZE_TEST_API is 'bogus'")
