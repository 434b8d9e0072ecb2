wherry_add_plugin(mock
  SOURCES call.c compiler.c context.c control.c launch.c memory.c plugin.c program.c schedule.c
          stream.c twins.c
  LIBRARIES wherry_image TEST_DIR "${WHERRY_TEST_PLUGIN_DIR}")
target_include_directories(wherry_plugin_mock PRIVATE "${PROJECT_SOURCE_DIR}/tests")
# Its copy of the image reader keeps an error message of its own, apart from libwherry's.
target_link_options(wherry_plugin_mock PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
# As on a device.
set_source_files_properties(twins.c PROPERTIES COMPILE_OPTIONS "-fsigned-char;-fwrapv")

set(rig BACKEND mock FAIL_ON "mock: violation" ENV "WHERRY_PLUGIN_PATH=${WHERRY_TEST_PLUGIN_DIR}")
wherry_add_rig(mock ${rig})
wherry_add_rig(mock-marks ${rig} WHERRY_MOCK=no-finish)

set(bad_dir "${PROJECT_BINARY_DIR}/tests/bad-plugins")
file(CONFIGURE OUTPUT "${bad_dir}/libwherry-junk.so"
     CONTENT "This is text, where the dynamic loader expects to find the header of a library.\n")
foreach(fault nosymbol refuses future short holes half lends)
  wherry_add_plugin(${fault} SOURCES bad_plugin.c TEST_DIR "${bad_dir}")
  target_include_directories(wherry_plugin_${fault} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_definitions(wherry_plugin_${fault} PRIVATE FAULT="${fault}")
  add_dependencies(wherry_plugin_mock wherry_plugin_${fault})
endforeach()
target_compile_definitions(wherry_plugin_nosymbol PRIVATE whr_plugin_init=another_name)

# Not a rig test, since it commits violations on purpose.
wherry_add_test_program(test_mock SOURCES tests/controls.c tests/main.c tests/violations.c
                        LIBRARIES wherry_plugin_harness)
add_dependencies(test_mock wherry_plugin_mock)
add_test(NAME mock.self COMMAND test_mock)
set_tests_properties(mock.self PROPERTIES LABELS mock TIMEOUT 600
                     ENVIRONMENT "WHERRY_TEST_PLUGIN=$<TARGET_FILE:wherry_plugin_mock>")
