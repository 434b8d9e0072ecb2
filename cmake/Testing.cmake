# How tests are declared. A rig is one way to reach a device: a plugin, a driver, an environment.

set(WHERRY_TEST_PLUGIN_DIR "${PROJECT_BINARY_DIR}/tests/plugins")

# No test may touch the user's disk cache or depend on an earlier run. Those that want one say so.
# gcc's ASan misjudges a loaded library's thread-local block now and then, and its leak check crashes.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/TestEnvironment.cmake" @ONLY CONTENT [[
set(ENV{WHERRY_DISK_CACHE} 0)
set(ENV{ASAN_OPTIONS} "intercept_tls_get_addr=0:$ENV{ASAN_OPTIONS}")
set(ENV{WHERRY_HEADER_CACHE_DIR} "@PROJECT_BINARY_DIR@/tests/header-cache")
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/TestEnvironment.cmake")

# wherry_add_test_program(<name> SOURCES <file>... [LIBRARIES <library>...])
function(wherry_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/include"
                                             "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} ${WHERRY_CMOCKA_LIBRARY} Threads::Threads
                                        ${CMAKE_DL_LIBS} m)
  if(WHERRY_SANITIZE)
    target_compile_definitions(${name} PRIVATE SANITIZED)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
endfunction()

# wherry_add_rig(<name> BACKEND <backend> [FORMAT <format>] [NEEDS <file>...] [ENV <VAR=value>...]
#                [FAIL_ON <regex>...] [TAGS <tag>...])
#
# Its tests get the back end as their label, and these variables beside ENV:
#   WHERRY_DEVICE_SELECTOR  every device of the back end
#   WHERRY_TEST_PLUGIN      the plugin's file
#   WHERRY_TEST_FORMAT      the variant that the runtime must choose (default spirv)
# They fail if a NEEDS file is missing, or if they print a line that FAIL_ON matches.
function(wherry_add_rig name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BACKEND;FORMAT" "NEEDS;ENV;FAIL_ON;TAGS")
  if(NOT arg_FORMAT)
    set(arg_FORMAT spirv)
  endif()
  list(PREPEND arg_ENV "WHERRY_DEVICE_SELECTOR=${arg_BACKEND}:*" "WHERRY_TEST_FORMAT=${arg_FORMAT}"
       "WHERRY_TEST_PLUGIN=$<TARGET_FILE:wherry_plugin_${arg_BACKEND}>" WHERRY_DISK_CACHE=0)
  set_property(GLOBAL APPEND PROPERTY WHERRY_RIGS ${name})
  foreach(field BACKEND FORMAT NEEDS ENV FAIL_ON TAGS)
    set_property(GLOBAL PROPERTY WHERRY_RIG_${name}_${field} "${arg_${field}}")
  endforeach()
endfunction()

# wherry_add_rig_test(<name> COMMAND <argument>... [RIGS <regex>] [TAG <tag>] [ENV <VAR=value>...])
#
# Adds the test <rig>.<name> for every rig, or for those whose name matches RIGS and that have TAG.
function(wherry_add_rig_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RIGS;TAG" "COMMAND;ENV")
  get_property(rigs GLOBAL PROPERTY WHERRY_RIGS)
  if(arg_RIGS)
    list(FILTER rigs INCLUDE REGEX "${arg_RIGS}")
  endif()
  if(WHERRY_SANITIZE)
    # They differ from another rig in the loader or the driver's release, which is not our code.
    list(FILTER rigs EXCLUDE REGEX "^(distro|ze-1.3-new-loader|ze-current-old-loader)$")
  endif()
  foreach(rig IN LISTS rigs)
    foreach(field BACKEND NEEDS ENV FAIL_ON TAGS)
      get_property(rig_${field} GLOBAL PROPERTY WHERRY_RIG_${rig}_${field})
    endforeach()
    if(arg_TAG AND NOT arg_TAG IN_LIST rig_TAGS)
      continue()
    endif()
    set(folder "${PROJECT_BINARY_DIR}/tests/run/${rig}")
    file(MAKE_DIRECTORY "${folder}")
    add_test(NAME ${rig}.${name} COMMAND ${arg_COMMAND} WORKING_DIRECTORY "${folder}")
    list(APPEND rig_ENV ${arg_ENV})
    set_tests_properties(${rig}.${name} PROPERTIES LABELS ${rig_BACKEND} ENVIRONMENT "${rig_ENV}"
                         REQUIRED_FILES "${rig_NEEDS}" TIMEOUT 600)
    if(rig_FAIL_ON)
      set_tests_properties(${rig}.${name} PROPERTIES FAIL_REGULAR_EXPRESSION "${rig_FAIL_ON}")
    endif()
  endforeach()
endfunction()
