# Compiler settings and the layout of the build tree, which mirrors an installed prefix.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

set(WHERRY_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(WHERRY_LIB_DIR "${PROJECT_BINARY_DIR}/lib")

find_package(Threads REQUIRED)
find_path(WHERRY_UTHASH_DIR uthash.h REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -fno-plt $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
                    $<$<BOOL:${WHERRY_WERROR}>:-Werror>)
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
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${target} PRIVATE Threads::Threads ${arg_LIBRARIES})
  if(NOT arg_TEST_DIR)
    set(arg_TEST_DIR "${WHERRY_LIB_DIR}/wherry")
    install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}/wherry")
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME wherry-${backend}
                                             LIBRARY_OUTPUT_DIRECTORY "${arg_TEST_DIR}")
endfunction()
