# The promises of docs/compatibility.md. abi.txt itself is checked by `scripts/test abi`.
if(WHERRY_SANITIZE)
  return()
endif()

wherry_add_test_program(abi_test SOURCES abi_test.c LIBRARIES wherry_test_shell)
add_test(NAME compatibility.abi_check COMMAND abi_test)
set_property(TEST compatibility.abi_check PROPERTY ENVIRONMENT "SOURCE=${PROJECT_SOURCE_DIR}"
             "CC=${CMAKE_C_COMPILER}" "CLANG=${WHERRY_CLANG}" "TOOL_DIR=${WHERRY_BIN_DIR}")

wherry_add_test_program(compatibility_entry SOURCES entry.c LIBRARIES wherry_cache)
wherry_add_test_program(compatibility_launcher SOURCES ../package/outside/c/main.c LIBRARIES wherry)
wherry_add_test_program(stored_test SOURCES stored_test.c LIBRARIES wherry_test_shell)

# A release without samples gets a test that fails.
file(GLOB releases RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/releases" CONFIGURE_DEPENDS releases/*)
if(NOT PROJECT_VERSION IN_LIST releases)
  add_test(NAME compatibility.release_is_recorded
           COMMAND ls "${CMAKE_CURRENT_SOURCE_DIR}/releases/${PROJECT_VERSION}")
endif()
foreach(release IN LISTS releases)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}/releases/${release}")
  wherry_add_test_program(sample_${release} SOURCES "${folder}/sample.o" LIBRARIES wherry stdc++)
  set_target_properties(sample_${release} PROPERTIES LINKER_LANGUAGE C)
  wherry_add_rig_test(stored_by_${release} COMMAND stored_test RIGS "^pocl$"
                      ENV "STORED=${folder}" "TOOL_DIR=${WHERRY_BIN_DIR}"
                          "SAMPLE_PROGRAM=$<TARGET_FILE:sample_${release}>"
                          "LAUNCHER=$<TARGET_FILE:compatibility_launcher>"
                          "ENTRY=$<TARGET_FILE:compatibility_entry>")
endforeach()
