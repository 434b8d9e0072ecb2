# add_sycl_to_target(TARGET <target> [SOURCES <file>...] [SYCL_TARGETS <name>...])
#
# Has wherry-c++ compile those of the target's sources, or all its C++ sources, with the target's
# own flags, and links the target to Wherry. SYCL_TARGETS are those of -fsycl-targets, and default
# to the variable WHERRY_SYCL_TARGETS. docs/compiler.md has the details.

include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

function(add_sycl_to_target)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" TARGET "SOURCES;SYCL_TARGETS")
  if(NOT DEFINED arg_TARGET)
    list(POP_FRONT arg_UNPARSED_ARGUMENTS arg_TARGET)
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "add_sycl_to_target: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "add_sycl_to_target: '${arg_TARGET}' is not a target")
  elseif(NOT TARGET Wherry::cxx)
    message(FATAL_ERROR "add_sycl_to_target: this Wherry has no wherry-c++. Install the package "
                        "wherry-compiler, or build Wherry where clang-22 and llvm-22-dev are.")
  elseif(NOT CXX IN_LIST languages)
    message(FATAL_ERROR "add_sycl_to_target: add CXX to the project's languages")
  elseif(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "add_sycl_to_target needs a Ninja or Makefile generator")
  endif()

  get_target_property(compiler Wherry::cxx IMPORTED)
  if(compiler)
    get_target_property(compiler Wherry::cxx LOCATION)
  else()
    get_target_property(folder Wherry::cxx RUNTIME_OUTPUT_DIRECTORY)
    set(compiler "${folder}/wherry-c++")
    add_dependencies(${arg_TARGET} wherry_cxx)
  endif()
  # Wherry's own build has a wherry-c++ for each configuration, which few properties can say.
  string(GENEX_STRIP "${compiler}" plain)
  if(NOT plain STREQUAL compiler)
    set(plain "")
    if(CMAKE_VERSION VERSION_LESS 3.25)
      message(FATAL_ERROR "add_sycl_to_target: with several configurations and Wherry as a "
                          "subproject, CMake 3.25 or later is needed")
    endif()
  endif()

  if(NOT arg_SYCL_TARGETS)
    set(arg_SYCL_TARGETS ${WHERRY_SYCL_TARGETS})
  endif()
  list(JOIN arg_SYCL_TARGETS , options)
  if(options)
    set(options "-fsycl-targets=${options}")
  endif()

  # As a launcher it gets each whole command, and hands on those of unmarked sources.
  get_property(launcher TARGET ${arg_TARGET} PROPERTY CXX_COMPILER_LAUNCHER)
  if(NOT compiler IN_LIST launcher)
    set_property(TARGET ${arg_TARGET} PROPERTY CXX_COMPILER_LAUNCHER "${compiler}" --launch ${launcher})
  endif()
  if(NOT arg_SOURCES)
    target_compile_definitions(${arg_TARGET} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:WHERRY_SYCL_SOURCE>)
    target_compile_options(${arg_TARGET} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
    set_property(TARGET ${arg_TARGET} PROPERTY DISABLE_PRECOMPILE_HEADERS ON)
  endif()
  # A source's properties hold for every target of its folder.
  set(is_target "$<STREQUAL:$<TARGET_PROPERTY:NAME>,${arg_TARGET}>")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    set(file SOURCE "${source}" TARGET_DIRECTORY ${arg_TARGET})
    set_property(${file} APPEND PROPERTY COMPILE_DEFINITIONS "$<${is_target}:WHERRY_SYCL_SOURCE>")
    set_property(${file} APPEND PROPERTY COMPILE_OPTIONS "$<${is_target}:${options}>")
    set_property(${file} APPEND PROPERTY OBJECT_DEPENDS ${plain})
    if(WHERRY_SANITIZE)
      # In Wherry's own sanitized build. Its run-time library may be gcc's, which lacks this check.
      set_property(${file} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
    endif()
    set_property(${file} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    set_property(${file} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()

  target_compile_features(${arg_TARGET} PRIVATE cxx_std_17)
  # Unlike target_link_libraries, these go with either of that command's two signatures.
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY LINK_LIBRARIES Wherry::wherry)
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Wherry::wherry)
endfunction()
