# find_package(Wherry) gives Wherry::wherry, Wherry::headers, Wherry::tool, wherry_add_kernels and
# add_sycl_to_target; and with the component `compiler`, Wherry::cxx.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(Wherry_FOUND FALSE)
  set(Wherry_NOT_FOUND_MESSAGE "Wherry needs CMake 3.22 or later")
  return()
endif()
cmake_policy(VERSION 3.22)

# The prefix is counted from here, and the way here may lead through a link, such as /lib.
file(REAL_PATH "${CMAKE_CURRENT_LIST_FILE}" _wherry_folder)
cmake_path(GET _wherry_folder PARENT_PATH _wherry_folder)
include("${_wherry_folder}/WherryTargets.cmake")
include("${_wherry_folder}/WherryCxxTargets.cmake" OPTIONAL)
include("${_wherry_folder}/WherryKernels.cmake")
include("${_wherry_folder}/WherrySycl.cmake")
unset(_wherry_folder)

set(Wherry_runtime_FOUND TRUE)
set(Wherry_dev_FOUND TRUE)
set(Wherry_compiler_FOUND FALSE)
if(TARGET Wherry::cxx)
  set(Wherry_compiler_FOUND TRUE)
endif()
foreach(_wherry_part IN LISTS Wherry_FIND_COMPONENTS)
  if(Wherry_FIND_REQUIRED_${_wherry_part} AND NOT Wherry_${_wherry_part}_FOUND)
    set(Wherry_FOUND FALSE)
    set(Wherry_NOT_FOUND_MESSAGE "This Wherry has no component '${_wherry_part}'")
  endif()
endforeach()
