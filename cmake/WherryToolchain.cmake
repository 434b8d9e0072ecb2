# Finds what compiles device code. Each cache variable may be set by hand, or to OFF to do without.

# Sets WHERRY_LLVM_DIR to the folder of clang 22, or to "" with the reason in WHERRY_NO_SPIRV.
# WHERRY_NO_PTX is the same for PTX.
# The arguments are folders to look in first. Only the first call of a run looks.
function(_wherry_find_toolchain)
  get_property(done GLOBAL PROPERTY _wherry_found_toolchain)
  if(done)
    return()
  endif()
  set_property(GLOBAL PROPERTY _wherry_found_toolchain TRUE)

  find_program(WHERRY_CLANG NAMES clang-22 clang HINTS ${ARGN} /usr/lib/llvm-22/bin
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
      set(no_spirv "${WHERRY_CLANG} is no clang 22 (install that, or set WHERRY_CLANG to it)")
      # Look again next time, by when the right one may be there.
      unset(WHERRY_CLANG CACHE)
    endif()
  elseif(NOT WHERRY_CLANG MATCHES "NOTFOUND$")
    set(no_spirv "WHERRY_CLANG is off")
  endif()

  set(no_ptx "${no_spirv}")
  if(folder AND NOT EXISTS "${WHERRY_LIBDEVICE}")
    set(no_ptx "CUDA's libdevice was not found (install CUDA, or set WHERRY_LIBDEVICE)")
  elseif(folder AND NOT EXISTS "${WHERRY_LIBCLC}")
    set(no_ptx "libclc was not found (install libclc-22, or set WHERRY_LIBCLC)")
  endif()
  set(WHERRY_LLVM_DIR "${folder}" CACHE INTERNAL "")
  set(WHERRY_NO_SPIRV "${no_spirv}" CACHE INTERNAL "")
  set(WHERRY_NO_PTX "${no_ptx}" CACHE INTERNAL "")
endfunction()

# Sets `no_spirv` and `no_ptx` to why OpenCL C cannot be compiled to that format, or to "".
function(_wherry_check_compiler)
  get_property(known GLOBAL PROPERTY _wherry_no_cxx SET)
  if(NOT known)
    set(problem "")
    set(folder "")
    if(NOT TARGET Wherry::cxx)
      set(problem "this Wherry has no wherry-c++, which needs clang 22")
    elseif(NOT TARGET wherry_cxx)
      # A package may have come to a machine that lacks LLVM, or its clang may be off the PATH.
      get_target_property(compiler Wherry::cxx LOCATION)
      execute_process(COMMAND "${compiler}" -print-prog-name=clang-22 OUTPUT_VARIABLE clang
                      ERROR_VARIABLE log ERROR_STRIP_TRAILING_WHITESPACE)
      cmake_path(GET clang PARENT_PATH folder)
      if(log MATCHES "shared libraries")
        set(problem "wherry-c++ does not start: ${log}")
      endif()
    endif()
    set_property(GLOBAL PROPERTY _wherry_no_cxx "${problem}")
    _wherry_find_toolchain(${folder})
  endif()
  get_property(problem GLOBAL PROPERTY _wherry_no_cxx)
  if(problem)
    set(no_spirv "${problem}" PARENT_SCOPE)
    set(no_ptx "${problem}" PARENT_SCOPE)
  else()
    set(no_spirv "${WHERRY_NO_SPIRV}" PARENT_SCOPE)
    set(no_ptx "${WHERRY_NO_PTX}" PARENT_SCOPE)
  endif()
endfunction()
