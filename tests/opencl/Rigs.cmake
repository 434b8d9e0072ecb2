# The ways in which tests reach an OpenCL device.

option(WHERRY_TEST_SYSTEM "Also test on this machine's own OpenCL GPU" OFF)
set(WHERRY_TEST_SYSTEM_FORMAT spirv CACHE STRING "The variant that this machine's GPU must choose")

set(pocl_vendors "${WHERRY_DEPS_DIR}/pocl/etc/OpenCL/vendors")
set(intel_vendors "${WHERRY_DEPS_DIR}/intel/etc/OpenCL/vendors")

# CUDA's loader takes only a folder, with a final slash, and the system's may hold other drivers.
set(distro_icd /etc/OpenCL/vendors/pocl.icd)
set(distro_vendors "${CMAKE_CURRENT_BINARY_DIR}/vendors/distro")
file(MAKE_DIRECTORY "${distro_vendors}")
file(CREATE_LINK "${distro_icd}" "${distro_vendors}/pocl.icd" SYMBOLIC)

set(driver_env)
if(WHERRY_SANITIZE)
  # LLVM inside the drivers replaces the signal stack, which ASan then fails to unmap. And NVIDIA's
  # driver maps memory into the gap between ASan's shadows.
  # Its guess at the bounds of a loaded library's thread storage is sometimes wrong, and then the leak
  # check crashes.
  set(driver_env "ASAN_OPTIONS=use_sigaltstack=0:protect_shadow_gap=0:intercept_tls_get_addr=0"
      "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/drivers.supp':print_suppressions=0")
endif()

# PoCL keys its cache by content and version, so build trees can share one.
set(pocl_env ${driver_env} "POCL_CACHE_DIR=${WHERRY_DEPS_DIR}/pocl-cache")
set(strict_rig BACKEND opencl NEEDS "${pocl_vendors}/pocl.icd" FAIL_ON "strict OpenCL violation"
    ENV ${pocl_env} "OCL_ICD_VENDORS=${pocl_vendors}/"
        "OPENCL_LAYERS=$<TARGET_FILE:wherry_strict_opencl>")

wherry_add_rig(pocl ${strict_rig} "POCL_DEVICES=cpu cpu")
wherry_add_rig(discrete FORMAT opencl-c ${strict_rig} STRICT_OPENCL_PERSONALITY=discrete
               POCL_MAX_WORK_GROUP_SIZE=1024)
wherry_add_rig(intel BACKEND opencl NEEDS "${intel_vendors}/intel-ocl-cpu.icd"
               ENV ${driver_env} "OCL_ICD_VENDORS=${intel_vendors}/"
                   "LD_LIBRARY_PATH=${WHERRY_DEPS_DIR}/intel/lib")
wherry_add_rig(distro BACKEND opencl FORMAT opencl-c NEEDS "${distro_icd}"
               ENV ${pocl_env} "OCL_ICD_VENDORS=${distro_vendors}/")

if(WHERRY_TEST_SYSTEM)
  wherry_add_rig(system BACKEND opencl FORMAT ${WHERRY_TEST_SYSTEM_FORMAT}
                 ENV ${driver_env} WHERRY_DEVICE_SELECTOR=opencl:gpu)
endif()
