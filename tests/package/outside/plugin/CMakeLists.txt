# The test puts the sources of the OpenCL plugin here, as those of a back end called acme.
cmake_minimum_required(VERSION 3.22)
project(Acme C)
find_package(Wherry REQUIRED)
find_package(OpenCL REQUIRED)

file(GLOB sources opencl/*.c)
add_library(wherry-acme MODULE ${sources})
target_link_libraries(wherry-acme PRIVATE Wherry::headers OpenCL::OpenCL)
set_target_properties(wherry-acme PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_definitions(wherry-acme PRIVATE _GNU_SOURCE CL_TARGET_OPENCL_VERSION=300)
target_link_options(wherry-acme PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)
