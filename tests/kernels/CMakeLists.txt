add_library(wherry_test_kernels STATIC modules.c parts.c repack.c)
target_include_directories(wherry_test_kernels PUBLIC "${PROJECT_SOURCE_DIR}/include"
                                                      "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(wherry_test_kernels PRIVATE wherry_image)
foreach(name basic fp16 fp64 mix stamp stamp_other)
  wherry_add_kernels(TARGET wherry_test_kernels NAME test_${name} SOURCES ${name}.cl)
endforeach()
