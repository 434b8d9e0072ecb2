# wherry-c++ is the only part that links LLVM. Without it, the rest is still built.
find_path(WHERRY_LLVM_INCLUDE_DIR llvm-c/Core.h PATHS "${WHERRY_LLVM_DIR}/../include" NO_DEFAULT_PATH)
find_library(WHERRY_LLVM_LIBRARY NAMES LLVM-22 LLVM PATHS "${WHERRY_LLVM_DIR}/.."
             PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
if(WHERRY_NO_SPIRV)
  message(WARNING "Wherry: wherry-c++ will not be built: ${WHERRY_NO_SPIRV}")
  return()
elseif(NOT WHERRY_LLVM_INCLUDE_DIR OR NOT WHERRY_LLVM_LIBRARY)
  message(WARNING "Wherry: wherry-c++ will not be built: LLVM's headers or library were not found "
                  "(install llvm-22-dev)")
  return()
endif()

add_executable(wherry_cxx
  about.c
  assertions.c
  attributes.c
  blocks.c
  captures.c
  compile.c
  constants.c
  divergence.c
  embed.c
  externals.c
  features.c
  free_functions.c
  group_variables.c
  hierarchy.c
  indices.c
  invocation.c
  ir.c
  kernels.c
  legalize.c
  library.c
  lockstep.c
  main.c
  math.c
  modules.c
  opencl_c.c
  options.c
  preamble.c
  precompiled.c
  prepare.c
  printf.c
  process.c
  ptx_backend.c
  respell.c
  restrictions.c
  retarget.c
  row_widths.c
  scope_variables.c
  spirv_backend.c
  support.c
  survey.c
  sycl_ptx.c
  tables.c
  targets.c
  titles.c
  toolchain.c
  translate.c
  widen.c
)
add_executable(Wherry::cxx ALIAS wherry_cxx)
file(RELATIVE_PATH to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH to_include "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
target_compile_definitions(wherry_cxx PRIVATE WHR_CLANG="${WHERRY_CLANG}" WHR_BIN_TO_LIB="${to_lib}"
                                              WHR_BIN_TO_INCLUDE="${to_include}")
set(device "${PROJECT_SOURCE_DIR}/src/device")
set_source_files_properties(opencl_c.c PROPERTIES
  COMPILE_DEFINITIONS "WHR_DEVICE_DIR=\"${device}\";WHR_LIBCLC=\"${WHERRY_LIBCLC}\""
  OBJECT_DEPENDS "${device}/atomics.inc;${device}/ptx.cl;${device}/spirv.cl")
set_source_files_properties(ptx_backend.c PROPERTIES
  COMPILE_DEFINITIONS "WHR_LIBDEVICE=\"${WHERRY_LIBDEVICE}\"")

set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/sycl_ptx.bc")
add_custom_command(OUTPUT "${bitcode}" DEPFILE "${bitcode}.d" VERBATIM
  COMMAND "${WHERRY_CLANG}" --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx78 -nogpulib
          -nostdinc -std=c++17 -O2 -fconvergent-functions -fno-exceptions -ffp-contract=off -Wall
          -Wextra -Wno-unknown-cuda-version -Wno-atomic-alignment "-I${PROJECT_SOURCE_DIR}/include"
          -MD -MF "${bitcode}.d" -c -emit-llvm "${device}/sycl_ptx/all.cpp" -o "${bitcode}")
target_sources(wherry_cxx PRIVATE "${bitcode}")
set_source_files_properties(sycl_ptx.c PROPERTIES OBJECT_DEPENDS "${bitcode}"
                            COMPILE_DEFINITIONS "WHR_SYCL_PTX_BITCODE=\"${bitcode}\"")
target_include_directories(wherry_cxx SYSTEM PRIVATE "${WHERRY_LLVM_INCLUDE_DIR}")
target_include_directories(wherry_cxx PRIVATE "${WHERRY_SPIRV_HEADERS_DIR}")
target_link_libraries(wherry_cxx PRIVATE wherry_cache wherry_image wherry_base
                                         "${WHERRY_LLVM_LIBRARY}"
                                         -l:libstdc++.so.6)
set_target_properties(wherry_cxx PROPERTIES OUTPUT_NAME wherry-c++ EXPORT_NAME cxx
                      RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}")

# It finds the headers beside its own folder, here as in a prefix.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
