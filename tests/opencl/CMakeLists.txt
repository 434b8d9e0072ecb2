find_package(OpenCL REQUIRED)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)

add_library(wherry_strict_opencl MODULE strict/faults.c strict/kernel.c strict/layer.c
            strict/memory.c strict/object.c strict/personality.c strict/queue.c)
target_include_directories(wherry_strict_opencl PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_include_directories(wherry_strict_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS}
                                                               "${WHERRY_UTHASH_DIR}")
target_link_libraries(wherry_strict_opencl PRIVATE Threads::Threads)
# It reports leaks after every destructor has run.
target_link_options(wherry_strict_opencl PRIVATE LINKER:-z,nodelete)

include(Rigs.cmake)

wherry_add_test_program(opencl_strict_test SOURCES strict_test.c LIBRARIES OpenCL::OpenCL)
add_dependencies(opencl_strict_test wherry_strict_opencl)
wherry_add_rig_test(strict_layer COMMAND opencl_strict_test RIGS "^(pocl|discrete)$")

# The plugin's own logic, on drivers that exist only here.

add_library(wherry_fake_opencl MODULE fake_driver.c)
target_include_directories(wherry_fake_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
add_library(wherry_newer_libstdcxx MODULE newer_libstdcxx.c)

set(fake "$<TARGET_FILE:wherry_fake_opencl>")
foreach(name discovery calls)
  wherry_add_test_program(opencl_${name}_test SOURCES ${name}_test.c LIBRARIES wherry_plugin_harness)
  add_dependencies(opencl_${name}_test wherry_plugin_opencl wherry_fake_opencl wherry_newer_libstdcxx)
endforeach()
target_include_directories(opencl_calls_test SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(opencl_calls_test PRIVATE FAKE_DRIVER="${fake}")

# Adds the test opencl.<name>, which sees one driver, or none if `driver` is empty.
function(add_driver_test name driver)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMAND;ENV")
  if(NOT arg_COMMAND)
    set(arg_COMMAND opencl_discovery_test ${name})
  endif()
  set(vendors "${CMAKE_CURRENT_BINARY_DIR}/vendors/${name}")
  file(MAKE_DIRECTORY "${vendors}")
  if(driver)
    file(GENERATE OUTPUT "${vendors}/test.icd" CONTENT "${driver}\n")
  endif()
  add_test(NAME opencl.${name} COMMAND ${arg_COMMAND})
  list(APPEND arg_ENV "OCL_ICD_VENDORS=${vendors}/"
       "WHERRY_TEST_PLUGIN=$<TARGET_FILE:wherry_plugin_opencl>")
  set_tests_properties(opencl.${name} PROPERTIES LABELS opencl ENVIRONMENT "${arg_ENV}")
endfunction()

add_driver_test(discovery "${fake}" COMMAND opencl_discovery_test)
add_driver_test(calls "${fake}" COMMAND opencl_calls_test)
add_driver_test(other_abi_version_is_refused "${fake}")
add_driver_test(platforms_without_devices_are_named "${fake}" ENV FAKE_OPENCL_EMPTY=1)
add_driver_test(list_of_drivers_stays_whole_for_children "${fake}")
add_driver_test(no_driver_says_what_to_install "")
add_driver_test(driver_that_does_not_load_is_named libwherry-absent-driver.so)
add_driver_test(driver_that_needs_a_newer_libstdcxx_gets_the_way_out
                "$<TARGET_FILE:wherry_newer_libstdcxx>")
wherry_add_rig_test(without_svm COMMAND opencl_discovery_test real_driver_without_svm_is_unusable
                    RIGS "^discrete$" ENV STRICT_OPENCL_PERSONALITY=no-svm)

wherry_add_test_program(opencl_driver_test SOURCES driver_test.c LIBRARIES wherry_plugin_harness)
add_dependencies(opencl_driver_test wherry_plugin_opencl wherry_strict_opencl)
wherry_add_rig_test(driver COMMAND opencl_driver_test RIGS "^(pocl|intel|distro|system)$")
