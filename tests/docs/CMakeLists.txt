# No sanitizer would see anything of it.
if(WHERRY_SANITIZE OR NOT TARGET wherry_cxx)
  return()
endif()
find_package(Python3 3.10 REQUIRED)
add_test(NAME docs.manual COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_manual.py")
set(environment "CC=${CMAKE_C_COMPILER}" "WHERRY_CXX=$<TARGET_FILE:wherry_cxx>"
                "CMAKE=${CMAKE_COMMAND}" "BUILD=${PROJECT_BINARY_DIR}")
set_tests_properties(docs.manual PROPERTIES LABELS unit ENVIRONMENT "${environment}")
