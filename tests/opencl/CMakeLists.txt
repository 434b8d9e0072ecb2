find_package(OpenCL REQUIRED)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)

add_library(wherry_strict_opencl MODULE strict/kernel.c strict/layer.c strict/memory.c
                                        strict/object.c strict/personality.c strict/queue.c)
target_include_directories(wherry_strict_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS}
                                                               "${WHERRY_UTHASH_DIR}")
target_link_libraries(wherry_strict_opencl PRIVATE Threads::Threads)
# It reports leaks after every destructor has run.
target_link_options(wherry_strict_opencl PRIVATE LINKER:-z,nodelete)

include(Rigs.cmake)

wherry_add_test_program(opencl_strict_test SOURCES strict_test.c LIBRARIES OpenCL::OpenCL)
add_dependencies(opencl_strict_test wherry_strict_opencl)
wherry_add_rig_test(strict_layer COMMAND opencl_strict_test RIGS "^(pocl|discrete)$")
