add_library(wherry_plugin_harness STATIC checks.c commands.c scope.c)
target_link_libraries(wherry_plugin_harness PUBLIC wherry_test_kernels wherry_image)

wherry_add_test_program(wherry-conformance
  SOURCES contexts.c graphs.c launches.c main.c memory.c natives.c programs.c streams.c table.c threads.c
  LIBRARIES wherry_plugin_harness)
wherry_add_rig_test(conformance COMMAND wherry-conformance)

# The mock's other personalities take the suite down the paths of lesser devices.
wherry_add_rig_test(conformance-lesser COMMAND wherry-conformance RIGS "^mock$"
                    ENV WHERRY_MOCK=no-spirv,device-memory-only,unusable,two-platforms)

add_test(NAME mock.conformance-help COMMAND wherry-conformance --help)
set_tests_properties(mock.conformance-help PROPERTIES LABELS mock)

function(expect_refusal fault text)
  set(test mock.conformance-refuses-${fault})
  add_test(NAME ${test} COMMAND wherry-conformance
                                "${PROJECT_BINARY_DIR}/tests/bad-plugins/libwherry-${fault}.so")
  set_tests_properties(${test} PROPERTIES LABELS mock PASS_REGULAR_EXPRESSION
                                          "${text}.*devices tested: 0, failures: [1-9]")
endfunction()
expect_refusal(junk "libwherry-junk.so: ")
expect_refusal(nosymbol "whr_plugin_init")
expect_refusal(refuses "no imaginary driver")
expect_refusal(future "2 != (0x)?1")
expect_refusal(short "struct_size")
expect_refusal(holes "is NULL")
