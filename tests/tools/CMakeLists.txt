# What wherry_add_kernels compiles, on every real driver.
wherry_add_test_program(builtins_test SOURCES builtins/builtins_test.c LIBRARIES wherry)
wherry_add_kernels(builtins_test NAME builtin_kernels
                   SOURCES builtins/builtins.cl builtins/wide.cl builtins/double.cl
                   DEFINITIONS [[WORDS="two \"quoted\" words"]] OPTIONS "-DSCALED(x)=((x) * 42)"
                   INCLUDE_DIRECTORIES builtins/include)
wherry_add_rig_test(builtins COMMAND builtins_test RIGS "^[^m]")

set(modules "${CMAKE_CURRENT_BINARY_DIR}/builtins_test.kernels"
            "${PROJECT_BINARY_DIR}/examples/heat/wherry-heat.kernels")
set(check_modules sh "${CMAKE_CURRENT_SOURCE_DIR}/check-modules")
add_test(NAME tools.spirv_is_valid
         COMMAND ${check_modules} spv "${WHERRY_DEPS_DIR}/pocl/bin/spirv-val" ${modules})
find_program(WHERRY_PTXAS ptxas HINTS "${WHERRY_LIBDEVICE}/../../../bin" PATHS /usr/local/cuda/bin)
if(NOT WHERRY_NO_PTX AND WHERRY_PTXAS)
  add_test(NAME tools.ptx_assembles COMMAND ${check_modules} ptx "${WHERRY_PTXAS}" ${modules})
  add_test(NAME tools.ptx_pads_tables
           COMMAND grep -rF --include=*.ptx "triples[12] = {1, 2, 3, 0, 4, 5, 6, 0, 7, 7, 7"
                   "${CMAKE_CURRENT_BINARY_DIR}/builtins_test.kernels")
else()
  message(STATUS "Leaving out the test that assembles PTX: it needs PTX and CUDA's ptxas")
endif()

# The tool and the set-up script, run from a shell.
add_library(wherry_samples STATIC)
set_target_properties(wherry_samples PROPERTIES LINKER_LANGUAGE C)
target_compile_options(wherry_samples PRIVATE -fno-sanitize=all)
wherry_add_kernels(wherry_samples SOURCES sample.cl FORMATS spirv opencl-c)
wherry_add_kernels(wherry_samples NAME sample_source SOURCES sample.cl FORMATS opencl-c)

add_library(wherry_test_shell STATIC shell.c)
target_include_directories(wherry_test_shell PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(wherry_test_shell PUBLIC VERSION="${PROJECT_VERSION}")
target_link_libraries(wherry_test_shell PUBLIC wherry_image ${WHERRY_CJSON_LIBRARY})
add_dependencies(wherry_test_shell wherry_tool wherry_samples wherry_plugin_mock)

set(environment
    "TOOL_DIR=$<TARGET_FILE_DIR:wherry_tool>" "CC=${CMAKE_C_COMPILER}" "CLANG=${WHERRY_CLANG}"
    "SOURCE=${PROJECT_SOURCE_DIR}" "BUILD=${PROJECT_BINARY_DIR}"
    "SAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/sample.cl" "SAMPLE_ARCHIVE=$<TARGET_FILE:wherry_samples>"
    "SAMPLE_SPV=${CMAKE_CURRENT_BINARY_DIR}/wherry_samples.kernels/sample/1-sample.spv")
foreach(name pack report setup)
  wherry_add_test_program(${name}_test SOURCES ${name}_test.c LIBRARIES wherry_test_shell)
  add_test(NAME tools.${name} COMMAND ${name}_test)
  set_property(TEST tools.${name} PROPERTY ENVIRONMENT ${environment}
               "WHERRY_PLUGIN_PATH=${WHERRY_TEST_PLUGIN_DIR}" WHERRY_DEVICE_SELECTOR=mock:*)
endforeach()
