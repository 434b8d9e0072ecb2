cmake_minimum_required(VERSION 3.22)

file(STRINGS include/wherry/types.h version REGEX "^#define WHR_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(Wherry VERSION ${version} DESCRIPTION "A SYCL-style offload runtime in C" LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  set(WHERRY_BUILD_TESTS AUTO CACHE STRING
      "Build the tests, examples and benchmarks: ON, OFF, or AUTO for wherever that is possible")
endif()
option(WHERRY_INSTALL "Have rules to install Wherry" ${PROJECT_IS_TOP_LEVEL})
option(WHERRY_WERROR "Treat warnings as errors" OFF)
set(WHERRY_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
set(WHERRY_DEPS_DIR "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where scripts/setup puts the drivers")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(cmake/Build.cmake)
include(cmake/Dependencies.cmake)
include(cmake/WherryKernels.cmake)
include(cmake/WherrySycl.cmake)
_wherry_find_toolchain()

foreach(part base image cache runtime plugins plugins/opencl plugins/level_zero plugins/cuda tools
             compiler)
  add_subdirectory(src/${part})
endforeach()
wherry_keep_layout()
if(WHERRY_INSTALL OR PROJECT_IS_TOP_LEVEL)
  add_subdirectory(man)
endif()

wherry_decide_on_tests()
if(WHERRY_BUILD_TESTS)
  enable_testing()
  include(cmake/Testing.cmake)
  foreach(part tests tests/compatibility tests/docs tests/doctor tests/package tests/usage examples
               bench)
    add_subdirectory(${part})
  endforeach()
elseif(PROJECT_IS_TOP_LEVEL AND WHERRY_CMOCKA_LIBRARY)
  # The conformance suite is also a product, for those who write plugins.
  include(cmake/Testing.cmake)
  add_subdirectory(tests/kernels)
  add_subdirectory(tests/conformance)
endif()

if(WHERRY_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()
