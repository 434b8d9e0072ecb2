# It runs none of Wherry's library, so a sanitizer would see nothing.
if(WHERRY_SANITIZE OR NOT WHERRY_INSTALL)
  message(STATUS "Leaving out the test of the manual")
  return()
endif()
add_test(NAME docs.manual COMMAND "${WHERRY_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_manual.py")
set(environment "CC=${CMAKE_C_COMPILER}" "WHERRY_CXX=$<TARGET_FILE:wherry_cxx>"
                "CMAKE=${CMAKE_COMMAND}" "BUILD=${PROJECT_BINARY_DIR}")
set_tests_properties(docs.manual PROPERTIES LABELS unit ENVIRONMENT "${environment}")
