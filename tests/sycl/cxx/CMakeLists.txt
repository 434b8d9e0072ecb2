wherry_add_sycl_test(language SOURCES language_test.cpp)
wherry_add_sycl_test(statics SOURCES statics_test.cpp)

# The same kernels must pass spirv-val and Intel's GPU compiler.
if(TARGET ze_extract_spirv)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/language.kernels")
  file(MAKE_DIRECTORY "${folder}")
  add_test(NAME compiler.device_only
           COMMAND wherry_cxx -fsycl-device-only "-I${PROJECT_SOURCE_DIR}/tests"
                   "${CMAKE_CURRENT_SOURCE_DIR}/language_test.cpp" -o "${folder}/1.fatbin")
  add_test(NAME compiler.modules_suit_intel_gpus
           COMMAND "${PROJECT_SOURCE_DIR}/tests/level_zero/check-kernels"
                   $<TARGET_FILE:ze_extract_spirv> "${WHERRY_DEPS_DIR}" "${folder}")
  set_tests_properties(compiler.device_only PROPERTIES FIXTURES_SETUP language_modules)
  set_tests_properties(compiler.modules_suit_intel_gpus PROPERTIES FIXTURES_REQUIRED language_modules)
endif()

foreach(number 1 2 3 4)
  set(copy sycl_copy_${number})
  if(number LESS 3)
    add_library(${copy} STATIC copy.cpp)
    target_compile_definitions(${copy} PRIVATE NUMBER=${number} FUNCTION=run_copy_${number})
  else()
    add_library(${copy} MODULE copy.cpp)
    target_compile_definitions(${copy} PRIVATE NUMBER=${number} FUNCTION=run_copy IN_LIBRARY)
  endif()
  wherry_use_sycl(${copy})
endforeach()
wherry_add_sycl_test(units SOURCES units_test.cpp LIBRARIES sycl_copy_1 sycl_copy_2)
target_compile_definitions(sycl_units_test PRIVATE LIBRARY_3="$<TARGET_FILE:sycl_copy_3>"
                                                   LIBRARY_4="$<TARGET_FILE:sycl_copy_4>")
add_dependencies(sycl_units_test sycl_copy_3 sycl_copy_4)

wherry_add_test_program(sycl_driver_test SOURCES driver_test.c LIBRARIES wherry_test_shell)
add_dependencies(sycl_driver_test wherry_cxx)
wherry_add_rig_test(sycl_driver COMMAND sycl_driver_test RIGS "^pocl$"
                    ENV "TOOL_DIR=${WHERRY_BIN_DIR}" "HERE=${CMAKE_CURRENT_SOURCE_DIR}"
                        "BUILD=${PROJECT_BINARY_DIR}")

wherry_add_test_program(sycl_precompiled_test SOURCES precompiled_test.c LIBRARIES wherry_test_shell)
add_dependencies(sycl_precompiled_test wherry_cxx wherry_tool)
wherry_add_rig_test(sycl_precompiled COMMAND sycl_precompiled_test RIGS "^mock$"
                    ENV "TOOL_DIR=${WHERRY_BIN_DIR}")
