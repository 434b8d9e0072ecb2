find_package(OpenCL REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}")

add_executable(wherry-bench launch.c opencl_subject.c wherry_subject.c)
wherry_add_kernels(TARGET wherry-bench NAME bench_add SOURCES add.cl)
target_compile_definitions(wherry-bench PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(wherry-bench PRIVATE wherry wherry_image OpenCL::OpenCL)
if(TARGET wherry_plugin_cuda)
  target_sources(wherry-bench PRIVATE cuda_subject.c)
  target_compile_definitions(wherry-bench PRIVATE BENCH_HAS_CUDA)
  target_include_directories(wherry-bench SYSTEM PRIVATE "${WHERRY_CUDA_DIR}")
  target_link_libraries(wherry-bench PRIVATE ${CMAKE_DL_LIBS})
endif()

add_test(NAME bench.harness WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
         COMMAND python3 -B -m unittest discover --start-directory "${PROJECT_SOURCE_DIR}/tests/bench")

# The rest is built on request, as scripts/bench does.
foreach(twin startup submit)
  add_executable(wherry-bench-${twin}-opencl EXCLUDE_FROM_ALL ${twin}_opencl.c)
  target_compile_definitions(wherry-bench-${twin}-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_link_libraries(wherry-bench-${twin}-opencl PRIVATE OpenCL::OpenCL)
endforeach()

wherry_add_plugin(null SOURCES null_plugin.c TEST_DIR "${CMAKE_CURRENT_BINARY_DIR}/plugins")
set_target_properties(wherry_plugin_null PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(wherry_plugin_null PRIVATE -Wno-unused-parameter)
target_include_directories(wherry_plugin_null PRIVATE "${WHERRY_SPIRV_HEADERS_DIR}")

enable_language(CXX)

add_executable(wherry-bench-submit EXCLUDE_FROM_ALL submit.cpp)
add_sycl_to_target(TARGET wherry-bench-submit)
target_link_libraries(wherry-bench-submit PRIVATE Threads::Threads)
add_dependencies(wherry-bench-submit wherry_plugin_null wherry_plugin_opencl)

# All that scripts/bench needs. It compiles the SYCL sources itself, as it does with DPC++.
add_custom_target(wherry-bench-parts)
foreach(part wherry_cxx wherry_tool wherry-bench wherry-bench-startup-opencl wherry-bench-submit-opencl
             wherry_plugin_null wherry_plugin_opencl wherry_plugin_level_zero wherry_plugin_cuda)
  if(TARGET ${part})
    add_dependencies(wherry-bench-parts ${part})
  endif()
endforeach()

# Beside CUDA C, so it needs the toolkit. It is built on request, as only a GPU can run it.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cuda_driver AND TARGET CUDA::cudart_static)
  set(WHERRY_BENCH_CUDA_ARCH sm_90 CACHE STRING "What nvcc compiles the benchmark's CUDA C for")
  add_custom_command(OUTPUT kernels_cuda.o DEPENDS kernels.cu kernels.hpp VERBATIM
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O3 -arch=${WHERRY_BENCH_CUDA_ARCH} -Xcompiler -fPIC -c
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu" -o kernels_cuda.o)
  add_executable(wherry-bench-kernels EXCLUDE_FROM_ALL kernels.cpp kernels_opencl.cpp kernels_cuda.o)
  add_sycl_to_target(TARGET wherry-bench-kernels SOURCES kernels.cpp SYCL_TARGETS nvptx64)
  target_compile_definitions(wherry-bench-kernels PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_link_libraries(wherry-bench-kernels PRIVATE CUDA::cudart_static CUDA::cuda_driver
                                                     OpenCL::OpenCL)
endif()
