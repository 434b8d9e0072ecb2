add_library(wherry_test_kernel_parts STATIC modules.c repack.c)
target_include_directories(wherry_test_kernel_parts PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(wherry_test_kernel_parts PRIVATE wherry_image)
foreach(name basic fp16 fp64 stamp stamp_other)
  wherry_add_kernels(TARGET wherry_test_kernel_parts NAME test_${name} SOURCES ${name}.cl)
endforeach()

# The image reader brings its own whr_last_error, which would hide libwherry's in a test that links
# both. So everything is merged into one object, in which only the test_ names are global.
set(merged "${CMAKE_CURRENT_BINARY_DIR}/merged.o")
add_custom_command(
  OUTPUT "${merged}"
  COMMAND "${CMAKE_LINKER}" -r -o "${merged}" --whole-archive
          $<TARGET_FILE:wherry_test_kernel_parts> --no-whole-archive $<TARGET_FILE:wherry_image>
          $<TARGET_FILE:wherry_base>
  COMMAND "${CMAKE_OBJCOPY}" --wildcard --keep-global-symbol=test_* "${merged}"
  DEPENDS wherry_test_kernel_parts wherry_image wherry_base
  VERBATIM)

add_library(wherry_test_kernels STATIC "${merged}")
set_target_properties(wherry_test_kernels PROPERTIES LINKER_LANGUAGE C)
target_include_directories(wherry_test_kernels INTERFACE "${PROJECT_SOURCE_DIR}/include"
                                                         "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(wherry_test_kernels INTERFACE Threads::Threads)
