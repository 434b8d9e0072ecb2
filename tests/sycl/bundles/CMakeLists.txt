# Device functions: in an archive, which calls on into a shared library. Nothing on the host refers
# to either.
add_library(sycl_far SHARED far.cpp)
target_compile_definitions(sycl_far PRIVATE FUNCTION=far_away VALUE=1000)
add_library(sycl_archive STATIC archive.cpp)
target_link_libraries(sycl_archive INTERFACE sycl_far)
set(modules "")
foreach(number 1 2)
  add_library(sycl_late_${number} MODULE far.cpp)
  target_compile_definitions(sycl_late_${number} PRIVATE FUNCTION=comes_late VALUE=${number})
  add_library(sycl_plugin_${number} MODULE plugin.cpp)
  target_compile_definitions(sycl_plugin_${number} PRIVATE NUMBER=${number})
  list(APPEND modules sycl_late_${number} sycl_plugin_${number})
endforeach()
foreach(target sycl_far sycl_archive ${modules})
  wherry_use_sycl(${target})
endforeach()

# The disk cache makes 100 loads of a library cheap.
wherry_add_sycl_test(bundles SOURCES bundles_test.cpp LIBRARIES sycl_archive
                     ENV WHERRY_DISK_CACHE=1 WHERRY_DISK_CACHE_DIR=bundles-cache)
wherry_add_kernels(TARGET sycl_bundles_test NAME foreign SOURCES foreign.cl REGISTER)
target_link_options(sycl_bundles_test PRIVATE LINKER:--as-needed)
target_compile_definitions(sycl_bundles_test PRIVATE FOLDER="$<TARGET_FILE_DIR:sycl_plugin_1>")
add_dependencies(sycl_bundles_test ${modules})
