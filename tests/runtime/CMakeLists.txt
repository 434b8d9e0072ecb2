add_library(runtime_test_support STATIC bundles.c support.c)
target_include_directories(runtime_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(runtime_test_support PUBLIC wherry wherry_test_kernels)

foreach(name bad_input buffer bundle cache commands graph image link memory process queue scenarios)
  wherry_add_test_program(runtime_${name}_test SOURCES ${name}_test.c
                          LIBRARIES runtime_test_support wherry_image)
endforeach()
target_link_libraries(runtime_process_test PRIVATE life_child)
target_compile_definitions(runtime_process_test PRIVATE PLUGIN_DIR="${WHERRY_TEST_PLUGIN_DIR}"
                           BAD_PLUGIN_DIR="${PROJECT_BINARY_DIR}/tests/bad-plugins")

# Linked from the library's objects, so that its allocations can fail and the mock's do not.
wherry_add_test_program(runtime_no_memory_test
                        SOURCES no_memory_test.c support.c $<TARGET_OBJECTS:wherry>
                        LIBRARIES wherry_test_kernels wherry_cache wherry_image wherry_base)
foreach(function malloc calloc realloc reallocarray aligned_alloc posix_memalign strdup strndup)
  target_link_options(runtime_no_memory_test PRIVATE LINKER:--wrap=${function})
endforeach()

wherry_add_rig_test(commands COMMAND runtime_commands_test)
# The mock runs no code, so it cannot show what was linked.
wherry_add_rig_test(link COMMAND runtime_link_test RIGS "^(intel|ze-(1.3|current)-new-loader|cuda|system)$")
wherry_add_rig_test(bundles COMMAND runtime_bundle_test RIGS "^mock$")
wherry_add_rig_test(buffers COMMAND runtime_buffer_test)
wherry_add_rig_test(graphs COMMAND runtime_graph_test
                    RIGS "^(mock.*|pocl|discrete|intel|ze-1.3-old-loader|ze-current-new-loader|cuda|system)$")
wherry_add_rig_test(scenarios COMMAND runtime_scenarios_test)
wherry_add_rig_test(two_devices COMMAND runtime_scenarios_test two-devices
                    RIGS "^(mock|pocl|ze-.*-loader)$")

foreach(name cache memory queue)
  wherry_add_rig_test(${name} COMMAND runtime_${name}_test RIGS "^mock")
endforeach()
wherry_add_rig_test(bad_input COMMAND runtime_bad_input_test RIGS "^mock$")
wherry_add_rig_test(no_memory COMMAND runtime_no_memory_test RIGS "^mock$")
wherry_add_rig_test(process COMMAND runtime_process_test RIGS "^mock$")
wherry_add_rig_test(image COMMAND runtime_image_test RIGS "^mock$" ENV WHERRY_MOCK=no-spirv)
# The mock's second device lists allocations and reads host memory early.
wherry_add_rig_test(commands_on_device_1 COMMAND runtime_commands_test RIGS "^mock$"
                    ENV WHERRY_DEVICE_SELECTOR=mock:1)
wherry_add_rig_test(graphs_on_device_1 COMMAND runtime_graph_test RIGS "^mock$"
                    ENV WHERRY_DEVICE_SELECTOR=mock:1)

wherry_add_test_program(runtime_trace_test SOURCES trace_test.c
                        LIBRARIES runtime_test_support wherry_image ${WHERRY_CJSON_LIBRARY})
wherry_add_rig_test(trace COMMAND runtime_trace_test
                    RIGS "^(mock.*|pocl|intel|ze-current-new-loader|cuda|system)$")
