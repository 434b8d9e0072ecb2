# This folder also builds alone, against an installed Wherry: copy it to start a project.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET Wherry::wherry)
  project(Heat C)
  find_package(Wherry REQUIRED)
endif()

add_executable(wherry-heat main.c picture.c reference.c)
target_link_libraries(wherry-heat PRIVATE Wherry::wherry m)
wherry_add_kernels(TARGET wherry-heat NAME heat_kernels SOURCES heat.cl)

find_path(STB_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)
target_include_directories(wherry-heat SYSTEM PRIVATE "${STB_DIR}")
