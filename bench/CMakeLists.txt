find_package(OpenCL REQUIRED)

add_executable(wherry-bench launch.c opencl_subject.c wherry_subject.c)
wherry_add_kernels(TARGET wherry-bench NAME bench_add SOURCES add.cl)
target_compile_definitions(wherry-bench PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(wherry-bench PRIVATE wherry wherry_image OpenCL::OpenCL)
set_target_properties(wherry-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}")

add_executable(wherry-bench-startup-opencl startup_opencl.c)
target_link_libraries(wherry-bench-startup-opencl PRIVATE OpenCL::OpenCL)
set_target_properties(wherry-bench-startup-opencl PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}")
