wherry_add_sycl_test(source SOURCES source_test.cpp)
wherry_add_kernels(sycl_source_test NAME ready SOURCES ready.cl FORMATS spirv)
set(module "${CMAKE_CURRENT_BINARY_DIR}/sycl_source_test.kernels/ready/1-ready.spv")
target_compile_definitions(sycl_source_test PRIVATE READY_SPV="${module}")
