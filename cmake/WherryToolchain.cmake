# Finds what compiles device code. Each cache variable may be set by hand, or to OFF to do without.

# Sets WHERRY_LLVM_DIR to the folder of clang 22, or to "" with the reason in WHERRY_NO_SPIRV.
# WHERRY_NO_PTX is the same for PTX.
function(_wherry_find_toolchain)
  find_program(WHERRY_CLANG NAMES clang-22 clang HINTS /usr/lib/llvm-22/bin
               "${WHERRY_DEPS_DIR}/llvm/bin" DOC "clang 22, which compiles OpenCL C")
  find_file(WHERRY_LIBDEVICE libdevice.10.bc
            HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME
            PATHS /usr/local/cuda /opt/cuda /usr/lib/cuda /usr/lib/nvidia-cuda-toolkit
                  "${WHERRY_DEPS_DIR}/nvvm"
            PATH_SUFFIXES nvvm/libdevice libdevice DOC "CUDA's libdevice, for PTX")
  find_file(WHERRY_LIBCLC nvptx64--nvidiacl.bc PATHS /usr/lib /usr/lib64 /usr/share
            PATH_SUFFIXES clc DOC "libclc for NVIDIA's OpenCL, for PTX")
  mark_as_advanced(WHERRY_CLANG WHERRY_LIBDEVICE WHERRY_LIBCLC)

  set(folder "")
  set(no_spirv "clang 22 was not found (install it, or set WHERRY_CLANG)")
  if(WHERRY_CLANG)
    execute_process(COMMAND "${WHERRY_CLANG}" -dumpversion OUTPUT_VARIABLE version ERROR_QUIET)
    if(version MATCHES "^22\\.")
      file(REAL_PATH "${WHERRY_CLANG}" folder)
      cmake_path(GET folder PARENT_PATH folder)
      set(no_spirv "")
    else()
      # Look again next time, by when the right one may be there.
      unset(WHERRY_CLANG CACHE)
    endif()
  endif()

  set(no_ptx "${no_spirv}")
  if(no_spirv)
    set(folder "")
  elseif(NOT EXISTS "${WHERRY_LIBDEVICE}")
    set(no_ptx "CUDA's libdevice was not found (install CUDA, or set WHERRY_LIBDEVICE)")
  elseif(NOT EXISTS "${WHERRY_LIBCLC}")
    set(no_ptx "libclc was not found (install libclc-22, or set WHERRY_LIBCLC)")
  endif()
  set(WHERRY_LLVM_DIR "${folder}" CACHE INTERNAL "")
  set(WHERRY_NO_SPIRV "${no_spirv}" CACHE INTERNAL "")
  set(WHERRY_NO_PTX "${no_ptx}" CACHE INTERNAL "")
endfunction()
