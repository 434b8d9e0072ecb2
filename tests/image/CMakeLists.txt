find_program(WHERRY_TEST_CLANG clang-22 HINTS "${WHERRY_DEPS_DIR}/llvm/bin" REQUIRED)
file(REAL_PATH "${WHERRY_TEST_CLANG}" clang_file)
cmake_path(GET clang_file PARENT_PATH llvm_bin)
find_program(WHERRY_TEST_LLC llc HINTS "${llvm_bin}" REQUIRED)
find_program(WHERRY_TEST_OFFLOAD_BINARY llvm-offload-binary HINTS "${llvm_bin}" REQUIRED)

set(kernels "${CMAKE_CURRENT_SOURCE_DIR}/kernels")
set(modules "")

# Compiles kernels/<source> to <output>, with the other arguments as clang's options.
function(compile_module output source)
  add_custom_command(OUTPUT ${output} DEPENDS "${kernels}/${source}" VERBATIM
                     COMMAND "${WHERRY_TEST_CLANG}" ${ARGN} "${kernels}/${source}" -o ${output})
  set(modules ${modules} ${output} PARENT_SCOPE)
endfunction()

set(spirv -c -target spirv64 -cl-std=CL2.0)
foreach(level O0 O2)
  compile_module(signatures-${level}.spv signatures.cl ${spirv} -${level})
  compile_module(pointers-${level}.spv pointers.cl ${spirv} -${level})
  compile_module(closure-${level}.bc closure.cpp -c -fsycl -fsycl-device-only -emit-llvm -${level})
  add_custom_command(OUTPUT closure-${level}.spv DEPENDS closure-${level}.bc VERBATIM
                     COMMAND "${WHERRY_TEST_LLC}" -O0 -filetype=obj closure-${level}.bc
                             -o closure-${level}.spv)
  list(APPEND modules closure-${level}.spv)
endforeach()
foreach(feature FP16 HALF_STORAGE FP64 ATOMIC64 SUB_GROUPS WORK_GROUPS GENERIC TEXTURES LIBRARY EMPTY)
  compile_module(${feature}.spv features.cl ${spirv} -O2 -D${feature})
endforeach()
compile_module(signatures-32.spv signatures.cl -c -target spirv32 -O2)
# Else clang takes the version of PTX from CUDA's toolkit, and without one picks too old a version.
set(ptx -S -O2 -Xclang -target-feature -Xclang +ptx80)
compile_module(signatures-nvcl.ptx signatures.cl ${ptx} -target nvptx64-nvidia-nvcl -march=sm_70)
compile_module(signatures-cuda.ptx signatures.cl ${ptx} -target nvptx64-nvidia-cuda -march=sm_90a
               -nogpulib)
add_custom_target(image_test_modules DEPENDS ${modules})

add_library(image_test_support STATIC support.c)
target_include_directories(image_test_support PUBLIC "${WHERRY_SPIRV_HEADERS_DIR}")
target_link_libraries(image_test_support PUBLIC wherry_image)
target_compile_definitions(image_test_support PUBLIC "KERNELS=\"${kernels}/\""
                                                     "MODULES=\"${CMAKE_CURRENT_BINARY_DIR}/\"")
add_dependencies(image_test_support image_test_modules)

foreach(name container damage limits native ptx siblings source spirv spirv_words symbols text tools)
  wherry_add_test_program(image_${name}_test SOURCES ${name}_test.c LIBRARIES image_test_support)
  if(NOT name STREQUAL "tools")
    add_test(NAME image.${name} COMMAND image_${name}_test)
    set_tests_properties(image.${name} PROPERTIES LABELS unit)
  endif()
endforeach()
foreach(function malloc calloc reallocarray strdup strndup)
  target_link_options(image_damage_test PRIVATE LINKER:--wrap=${function})
endforeach()

# Adds the test image.<name>, which exchanges files with another project's `tool`.
function(add_tool_test name tool)
  add_test(NAME image.${name} COMMAND image_tools_test "${name}_*" "${tool}")
  set_tests_properties(image.${name} PROPERTIES LABELS unit REQUIRED_FILES "${tool}")
endfunction()

add_tool_test(offload_binary "${WHERRY_TEST_OFFLOAD_BINARY}")
find_program(WHERRY_TEST_TRANSLATOR NAMES llvm-spirv llvm-spirv-22 llvm-spirv-21 llvm-spirv-20
             llvm-spirv-19 PATHS "${WHERRY_DEPS_DIR}/pocl/bin" NO_DEFAULT_PATH)
add_tool_test(translator "${WHERRY_TEST_TRANSLATOR}")

find_program(WHERRY_PTXAS ptxas HINTS "${WHERRY_CUDA_DIR}/../bin" PATHS /usr/local/cuda/bin)
if(WHERRY_PTXAS)
  add_test(NAME image.merged_ptx COMMAND image_symbols_test "${WHERRY_PTXAS}")
  set_tests_properties(image.merged_ptx PROPERTIES LABELS unit)
else()
  message(STATUS "Leaving out the test that assembles merged PTX: it needs CUDA's ptxas")
endif()
