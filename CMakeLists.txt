cmake_minimum_required(VERSION 3.22)

file(STRINGS include/wherry/types.h version REGEX "^#define WHR_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(Wherry VERSION ${version} DESCRIPTION "A SYCL-style offload runtime in C" LANGUAGES C)

option(WHERRY_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WHERRY_WERROR "Treat warnings as errors" OFF)
set(WHERRY_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
set(WHERRY_DEPS_DIR "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where scripts/setup puts the drivers")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Build.cmake)
include(cmake/WherryKernels.cmake)
include(cmake/WherrySycl.cmake)

foreach(part base image cache runtime plugins/opencl plugins/level_zero plugins/cuda tools compiler)
  add_subdirectory(src/${part})
endforeach()
include(cmake/Install.cmake)

if(WHERRY_BUILD_TESTS)
  enable_testing()
  include(cmake/Testing.cmake)
  foreach(part tests examples bench)
    add_subdirectory(${part})
  endforeach()
endif()
