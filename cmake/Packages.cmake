# What `cpack` makes: one archive, and a Debian package for each component, so that only the
# compiler's brings in LLVM.

set(CPACK_PACKAGE_NAME wherry)
set(CPACK_PACKAGE_VENDOR Wherry)
set(CPACK_PACKAGE_CONTACT "The Wherry project" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_FILE_NAME "wherry-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "/[.]deps(/|$)" "^${PROJECT_SOURCE_DIR}/build")

set(CPACK_GENERATOR TGZ)
find_program(WHERRY_DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(WHERRY_FILE_PROGRAM file)
mark_as_advanced(WHERRY_DPKG_SHLIBDEPS WHERRY_FILE_PROGRAM)
if(WHERRY_DPKG_SHLIBDEPS AND WHERRY_FILE_PROGRAM)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# What is linked is read from the binaries. The lists below add what is run or opened.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "libwherry, its plugins and the wherry tool.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
# libwherry runs the compiler for source that a driver cannot build.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS wherry-compiler)
if(TARGET wherry_plugin_level_zero)
  string(APPEND CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS ", libze1")
  string(APPEND CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS ", libze-intel-gpu1 | intel-opencl-icd")
endif()
if(TARGET wherry_plugin_cuda)
  string(APPEND CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS ", libcuda1 | libcuda.so.1")
endif()

set(control "${PROJECT_BINARY_DIR}/package")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA "${control}/shlibs")
file(CONFIGURE OUTPUT "${control}/shlibs" CONTENT "libwherry 0 wherry-runtime (>= ${PROJECT_VERSION})\n")
# CPack's own scripts run this system's ldconfig even when dpkg installs into another root.
foreach(script postinst postrm)
  set(path "${control}/${script}")
  file(CONFIGURE OUTPUT "${path}" CONTENT "#!/bin/sh -e\n[ -n \"$DPKG_ROOT\" ] || ldconfig\n" @ONLY)
  list(APPEND CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA "${path}")
endforeach()

set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION "The C and SYCL headers, the CMake package and the manual.")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "wherry-runtime (= ${PROJECT_VERSION}), libc6-dev | libc-dev")
set(CPACK_DEBIAN_DEV_PACKAGE_SUGGESTS "wherry-compiler, cmake, pkg-config")

set(CPACK_DEBIAN_COMPILER_DESCRIPTION "wherry-c++, which compiles SYCL and OpenCL C.")
set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS "wherry-dev (= ${PROJECT_VERSION}), clang-22")
set(CPACK_DEBIAN_COMPILER_PACKAGE_SUGGESTS "libclc-22, nvidia-cuda-toolkit")

include(CPack)
