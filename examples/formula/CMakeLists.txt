# This folder also builds alone, against an installed Wherry: copy it to start a project.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET Wherry::wherry)
  project(Formula C)
  find_package(Wherry REQUIRED)
endif()

add_executable(wherry-formula formula.c)
target_link_libraries(wherry-formula PRIVATE Wherry::wherry)
