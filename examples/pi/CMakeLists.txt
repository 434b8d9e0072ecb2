# This folder also builds alone, against an installed Wherry: copy it to start a project.
cmake_minimum_required(VERSION 3.22)
if(TARGET Wherry::wherry)
  enable_language(CXX)
else()
  project(Pi CXX)
  find_package(Wherry REQUIRED)
endif()

add_executable(wherry-pi pi.cpp)
add_sycl_to_target(TARGET wherry-pi SOURCES pi.cpp)
