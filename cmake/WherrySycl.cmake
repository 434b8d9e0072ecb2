# add_sycl_to_target(TARGET <target> [SOURCES <file>...])
#
# Has wherry-c++ compile those of the target's sources, or all its C++ sources, with the target's
# own flags, and links the target to Wherry. docs/compiler.md has the details.

include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

function(add_sycl_to_target)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" TARGET SOURCES)
  if(NOT DEFINED arg_TARGET)
    list(POP_FRONT arg_UNPARSED_ARGUMENTS arg_TARGET)
  endif()
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "add_sycl_to_target: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "add_sycl_to_target: '${arg_TARGET}' is not a target")
  elseif(NOT TARGET Wherry::cxx)
    message(FATAL_ERROR "add_sycl_to_target: this Wherry was built without wherry-c++")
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

  # As a launcher it gets each whole command, and hands on those of unmarked sources.
  get_property(launcher TARGET ${arg_TARGET} PROPERTY CXX_COMPILER_LAUNCHER)
  if(NOT compiler IN_LIST launcher)
    set_property(TARGET ${arg_TARGET} PROPERTY CXX_COMPILER_LAUNCHER "${compiler}" --launch ${launcher})
  endif()
  if(NOT arg_SOURCES)
    target_compile_definitions(${arg_TARGET} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:WHERRY_SYCL_SOURCE>)
    set_property(TARGET ${arg_TARGET} PROPERTY DISABLE_PRECOMPILE_HEADERS ON)
  endif()
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    set(file SOURCE "${source}" TARGET_DIRECTORY ${arg_TARGET})
    set_property(${file} APPEND PROPERTY COMPILE_DEFINITIONS WHERRY_SYCL_SOURCE)
    set_property(${file} APPEND PROPERTY OBJECT_DEPENDS "${compiler}")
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
