cmake_minimum_required(VERSION 3.22)
if(NOT TARGET Wherry::wherry)
  project(Outside C)
  find_package(Wherry 0.1 REQUIRED)
endif()

# Nothing in the program refers to this archive.
add_library(kernels STATIC)
target_link_libraries(kernels PUBLIC Wherry::wherry)
wherry_add_kernels(kernels SOURCES triple.cl REGISTER)

add_executable(c-app main.c)
target_link_libraries(c-app PRIVATE kernels)
