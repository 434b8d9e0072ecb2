if(NOT TARGET wherry_cxx)
  add_test(NAME sycl.needs_wherry_cxx COMMAND "${WHERRY_BIN_DIR}/wherry-c++" --version)
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# The host's side of a test needs no speed, and kernels are the same at every level.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O0 -g1")

set(WHERRY_SYCL_RIGS "^(pocl|intel|ze-current-new-loader|cuda|system)$")
if(WHERRY_SANITIZE)
  set(WHERRY_SYCL_RIGS "^(intel|cuda)$")
endif()

# Has wherry-c++ compile the C++ among a test target's sources.
function(wherry_use_sycl target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "[.]cpp$")
  add_sycl_to_target(TARGET ${target} SOURCES ${sources})
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wpedantic>)
endfunction()

# wherry_add_sycl_test(<name> SOURCES <file>... [LIBRARIES <library>...] [ENV <VAR=value>...])
#
# Makes the cmocka program sycl_<name>_test, and the tests <rig>.sycl_<name>.
function(wherry_add_sycl_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;ENV")
  wherry_add_test_program(sycl_${name}_test SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
  wherry_use_sycl(sycl_${name}_test)
  wherry_add_rig_test(sycl_${name} COMMAND sycl_${name}_test RIGS "${WHERRY_SYCL_RIGS}"
                      ENV ${arg_ENV})
endfunction()

set(parts queues buffers bundles passes model)
if(WHERRY_SANITIZE)
  message(STATUS "Leaving out the SYCL tests that are mostly device code, which no sanitizer sees, "
                 "or that repeat a C test")
else()
  list(APPEND parts cxx items life math source)
endif()
foreach(part IN LISTS parts)
  add_subdirectory(${part})
endforeach()
