# This folder also builds alone, against an installed Wherry: copy it to start a project.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET Wherry::wherry)
  project(Server C)
  find_package(Wherry REQUIRED)
endif()

add_executable(wherry-server server.c)
target_link_libraries(wherry-server PRIVATE Wherry::wherry)
# Four images with a kernel of one name, as if they came from four customers.
foreach(factor 2 3 5 7)
  wherry_add_kernels(TARGET wherry-server NAME times_${factor} SOURCES server.cl
                     DEFINITIONS FACTOR=${factor})
endforeach()
