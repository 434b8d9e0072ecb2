add_library(wherry_plugin_harness STATIC checks.c commands.c scope.c)
target_link_libraries(wherry_plugin_harness PUBLIC wherry_test_kernels wherry_image)

wherry_add_test_program(wherry-conformance
  SOURCES contexts.c launches.c main.c memory.c programs.c streams.c table.c threads.c
  LIBRARIES wherry_plugin_harness)
wherry_add_rig_test(conformance COMMAND wherry-conformance)

# The mock's other personalities take the suite down the paths of lesser devices.
wherry_add_rig_test(conformance-lesser COMMAND wherry-conformance RIGS "^mock$"
                    ENV WHERRY_MOCK=no-spirv,device-memory-only,unusable,two-platforms)
