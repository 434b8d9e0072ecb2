# find_package(Wherry) gives Wherry::wherry, Wherry::tool, wherry_add_kernels and add_sycl_to_target.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(Wherry_FOUND FALSE)
  set(Wherry_NOT_FOUND_MESSAGE "Wherry needs CMake 3.22 or later")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/WherryTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/WherryKernels.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/WherrySycl.cmake")
