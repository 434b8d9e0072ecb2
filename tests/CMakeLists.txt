# The folders that declare rigs come before those whose tests run on every rig.
foreach(part kernels mock opencl level_zero/driver level_zero cuda conformance image runtime source disk interop tools sycl)
  add_subdirectory(${part})
endforeach()
