# What a newcomer meets: the examples, the help, and the names in messages.
wherry_add_test_program(examples_test SOURCES examples_test.c LIBRARIES wherry_test_shell)
add_dependencies(examples_test wherry-formula wherry-server wherry-wave)
set(environment ENV "TOOL_DIR=${WHERRY_BIN_DIR}" "LIBRARY=$<TARGET_FILE:wherry>"
                    "SOURCE=${PROJECT_SOURCE_DIR}" "BUILD=${PROJECT_BINARY_DIR}")
wherry_add_rig_test(examples COMMAND examples_test RIGS "^pocl$" ${environment})
wherry_add_rig_test(examples COMMAND examples_test a_copy_* RIGS "^(cuda|system)$" ${environment})

wherry_add_test_program(help_test SOURCES help_test.c LIBRARIES wherry_test_shell)
add_dependencies(help_test wherry_man)
wherry_add_rig_test(help COMMAND help_test RIGS "^mock$" ${environment} "MAN_DIR=${PROJECT_BINARY_DIR}/man")

if(NOT WHERRY_SANITIZE)
  enable_language(CXX)
  set(CMAKE_CXX_FLAGS_RELWITHDEBINFO -O0)
  add_executable(names_sample names.cpp)
  add_sycl_to_target(TARGET names_sample)
  wherry_add_test_program(names_test SOURCES names_test.c LIBRARIES wherry wherry_test_shell)
  add_dependencies(names_test names_sample)
  wherry_add_rig_test(names COMMAND names_test RIGS "^pocl$" ${environment}
                      "PROGRAM=$<TARGET_FILE:names_sample>" "MOCK_DIR=${WHERRY_TEST_PLUGIN_DIR}")
endif()
