# Compiler settings and the layout of the build tree, which mirrors an installed prefix.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_UNITY_BUILD OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(prefix "${PROJECT_BINARY_DIR}")
get_property(several_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(several_configurations)
  string(APPEND prefix "/$<CONFIG>")
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES)
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${configuration}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/${configuration}/include"
         SYMBOLIC)
  endforeach()
endif()
set(WHERRY_BIN_DIR "${prefix}/bin")
set(WHERRY_LIB_DIR "${prefix}/lib")

if(WHERRY_INSTALL)
  include(GNUInstallDirs)
else()
  # GNUInstallDirs would fill the parent project's cache.
  foreach(folder bin lib include)
    string(TOUPPER "${folder}DIR" name)
    set(CMAKE_INSTALL_${name} ${folder})
    set(CMAKE_INSTALL_FULL_${name} /${folder})
  endforeach()
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -fno-plt $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
                    $<$<BOOL:${WHERRY_WERROR}>:-Werror>)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT WHERRY_WERROR)
  # A parent project's warnings, and its -Werror, are meant for its own code.
  add_compile_options(-w)
endif()
if(WHERRY_SANITIZE)
  add_compile_options(-fsanitize=${WHERRY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WHERRY_SANITIZE})
endif()
if(WHERRY_SANITIZE STREQUAL thread)
  include(tests/model/ThreadSanitizer.cmake)
endif()

# wherry_add_plugin(<backend> SOURCES <file>... [LIBRARIES <library>...] [TEST_DIR <folder>])
#
# Makes the target wherry_plugin_<backend>. With TEST_DIR it goes there and is never installed.
function(wherry_add_plugin backend)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" TEST_DIR "SOURCES;LIBRARIES")
  set(target wherry_plugin_${backend})
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE Wherry::headers Threads::Threads ${arg_LIBRARIES})
  if(NOT arg_TEST_DIR)
    set(arg_TEST_DIR "${WHERRY_LIB_DIR}/wherry")
    set_property(GLOBAL APPEND PROPERTY WHERRY_PLUGINS ${target})
    if(NOT PROJECT_IS_TOP_LEVEL)
      # A parent project may build only what it links.
      add_dependencies(wherry ${target})
    endif()
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME wherry-${backend}
                                             LIBRARY_OUTPUT_DIRECTORY "${arg_TEST_DIR}")
endfunction()

# The parts find each other by name and place, which a parent project's defaults must not change.
function(wherry_keep_layout)
  get_property(targets GLOBAL PROPERTY WHERRY_PLUGINS)
  list(APPEND targets wherry wherry_tool)
  if(TARGET wherry_cxx)
    list(APPEND targets wherry_cxx)
  endif()
  foreach(name IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "${name}" name)
    foreach(property ${name}_POSTFIX RUNTIME_OUTPUT_DIRECTORY_${name} LIBRARY_OUTPUT_DIRECTORY_${name})
      set_property(TARGET ${targets} PROPERTY ${property})
    endforeach()
  endforeach()
endfunction()
