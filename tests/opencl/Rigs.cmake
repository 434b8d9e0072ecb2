# The ways in which tests reach an OpenCL device.

option(WHERRY_TEST_SYSTEM "Also test on this machine's own OpenCL GPU" OFF)
set(WHERRY_TEST_SYSTEM_FORMAT spirv CACHE STRING "The variant that this machine's GPU must choose")

set(pocl_icd "${WHERRY_DEPS_DIR}/pocl/etc/OpenCL/vendors/pocl.icd")
set(intel_icd "${WHERRY_DEPS_DIR}/intel/etc/OpenCL/vendors/intel-ocl-cpu.icd")
set(distro_icd /etc/OpenCL/vendors/pocl.icd)

# PoCL keys its cache by content and version, so build trees can share one.
set(pocl_cache "POCL_CACHE_DIR=${WHERRY_DEPS_DIR}/pocl-cache")
set(pocl_env "OCL_ICD_VENDORS=${pocl_icd}" "${pocl_cache}")

wherry_add_rig(pocl BACKEND opencl NEEDS "${pocl_icd}" ENV ${pocl_env} "POCL_DEVICES=cpu cpu")
wherry_add_rig(intel BACKEND opencl NEEDS "${intel_icd}"
               ENV "OCL_ICD_VENDORS=${intel_icd}" "LD_LIBRARY_PATH=${WHERRY_DEPS_DIR}/intel/lib")
wherry_add_rig(distro BACKEND opencl FORMAT opencl-c NEEDS "${distro_icd}"
               ENV "OCL_ICD_VENDORS=${distro_icd}" "${pocl_cache}")

if(WHERRY_TEST_SYSTEM)
  wherry_add_rig(system BACKEND opencl FORMAT ${WHERRY_TEST_SYSTEM_FORMAT}
                 ENV WHERRY_DEVICE_SELECTOR=opencl:gpu)
endif()
