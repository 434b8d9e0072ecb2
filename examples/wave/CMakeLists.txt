# This folder also builds alone, against an installed Wherry: copy it to start a project.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET Wherry::wherry)
  project(Wave C)
  find_package(Wherry REQUIRED)
endif()

add_executable(wherry-wave wave.c)
target_link_libraries(wherry-wave PRIVATE Wherry::wherry)
wherry_add_kernels(TARGET wherry-wave NAME wave_kernels SOURCES wave.cl)
