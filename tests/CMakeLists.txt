# The folders that declare rigs come before those whose tests run on every rig.
# Sanitizers see nothing of device code, so their build is spared the second target.
if(TARGET wherry_cxx AND NOT WHERRY_SANITIZE AND EXISTS "${WHERRY_LIBDEVICE}")
  set(WHERRY_SYCL_TARGETS spir64 nvptx64)
elseif(NOT WHERRY_SANITIZE)
  message(STATUS "The SYCL tests will not be compiled to PTX: ${WHERRY_NO_PTX}")
endif()

find_library(WHERRY_CJSON_LIBRARY cjson REQUIRED)

foreach(part kernels mock opencl level_zero/driver level_zero cuda conformance image fuzz runtime source disk life interop
             tools sycl sycl/ptx model faults)
  add_subdirectory(${part})
endforeach()
