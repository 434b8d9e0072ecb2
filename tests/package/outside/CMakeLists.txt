# The C project, and on request the SYCL one, with Wherry fetched from URL.
cmake_minimum_required(VERSION 3.22)
project(Outside C)
enable_testing()

# None of these may reach Wherry's parts.
set(CMAKE_DEBUG_POSTFIX d)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY_DEBUG "${CMAKE_BINARY_DIR}/libraries")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY_DEBUG "${CMAKE_BINARY_DIR}")
set(CMAKE_UNITY_BUILD ON)
set(BUILD_SHARED_LIBS ON)

get_cmake_property(known VARIABLES)
include(FetchContent)
FetchContent_Declare(Wherry GIT_REPOSITORY "${URL}" GIT_TAG main)
FetchContent_MakeAvailable(Wherry)

# Nor may anything come back, but what CMake's own modules leave.
get_cmake_property(leaked VARIABLES)
list(REMOVE_ITEM leaked ${known} known)
list(FILTER leaked EXCLUDE REGEX "^(WHERRY|[Ww]herry|_|FETCHCONTENT|GIT|Open[Cc][Ll]|OPENCL|FIND_PACKAGE)")
list(FILTER leaked EXCLUDE REGEX "^CMAKE_(HAVE_LIBC_PTHREAD|PROJECT_VERSION|MATCH)")
foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
  get_directory_property(value ${property})
  list(APPEND leaked ${value})
endforeach()
foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS LINK_LIBRARIES LINK_OPTIONS)
  get_property(value TARGET Wherry::wherry PROPERTY INTERFACE_${property})
  list(APPEND leaked ${value})
endforeach()
if(leaked)
  message(FATAL_ERROR "Wherry leaks: ${leaked}")
endif()

add_subdirectory(c)
if(SYCL)
  add_subdirectory(sycl)
endif()
