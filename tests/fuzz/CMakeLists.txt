# With WHERRY_SANITIZE=fuzzer-no-link and clang, as scripts/fuzz has it, the targets are libFuzzer
# programs. In any other build they replay their seeds and what fuzzing has found.

set(source "${PROJECT_SOURCE_DIR}/src")
set(kernels "${PROJECT_SOURCE_DIR}/tests/image/kernels")
set(seeds "${CMAKE_CURRENT_BINARY_DIR}/seeds")

add_library(fuzz_support STATIC fuzz.c images.c)
target_link_libraries(fuzz_support PUBLIC wherry_cache wherry_image)

function(compile_seed output input)
  add_custom_command(OUTPUT ${output} DEPENDS "${kernels}/${input}" VERBATIM
                     COMMAND "${WHERRY_TEST_CLANG}" -O2 ${ARGN} "${kernels}/${input}" -o ${output})
endfunction()
compile_seed(signatures.spv signatures.cl -c -target spirv64 -cl-std=CL2.0)
compile_seed(pointers.spv pointers.cl -c -target spirv64 -cl-std=CL2.0)
compile_seed(signatures.ptx signatures.cl -S -target nvptx64-nvidia-nvcl -march=sm_70
             -Xclang -target-feature -Xclang +ptx80)

wherry_add_test_program(fuzz_seeds SOURCES seeds.c ../kernels/parts.c LIBRARIES fuzz_support)
target_include_directories(fuzz_seeds PRIVATE "${WHERRY_SPIRV_HEADERS_DIR}")
target_compile_definitions(fuzz_seeds PRIVATE "KERNELS=\"${kernels}/\""
                                              "MODULES=\"${CMAKE_CURRENT_BINARY_DIR}/\"")
target_compile_options(fuzz_seeds PRIVATE -O0)
add_custom_command(OUTPUT seeds.stamp VERBATIM
                   DEPENDS fuzz_seeds signatures.spv pointers.spv signatures.ptx
                   COMMAND "${CMAKE_COMMAND}" -E rm -rf "${seeds}"
                   COMMAND "${CMAKE_COMMAND}" -E make_directory "${seeds}"
                   COMMAND fuzz_seeds "${seeds}"
                   COMMAND "${CMAKE_COMMAND}" -E touch seeds.stamp)
add_custom_target(fuzzers ALL DEPENDS seeds.stamp)

add_library(fuzz_main INTERFACE)
if(WHERRY_SANITIZE MATCHES fuzzer)
  target_link_options(fuzz_main INTERFACE -fsanitize=fuzzer)
else()
  add_library(fuzz_replay STATIC replay.c)
  target_link_libraries(fuzz_replay PRIVATE fuzz_support)
  target_link_libraries(fuzz_main INTERFACE fuzz_replay)
endif()

# The other arguments are files under src that are in no library of their own.
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND "${source}/")
  wherry_add_test_program(fuzz_${name} SOURCES ${name}.c ${ARGN} LIBRARIES fuzz_main fuzz_support)
  target_include_directories(fuzz_${name} PRIVATE "${WHERRY_SPIRV_HEADERS_DIR}")
  add_dependencies(fuzzers fuzz_${name})
  if(NOT WHERRY_SANITIZE MATCHES fuzzer)
    set(found "${CMAKE_CURRENT_SOURCE_DIR}/found/${name}")
    if(NOT EXISTS "${found}")
      set(found "")
    endif()
    add_test(NAME fuzz.${name} COMMAND fuzz_${name} "${seeds}/${name}" ${found})
    set_tests_properties(fuzz.${name} PROPERTIES LABELS unit)
  endif()
endfunction()

add_fuzzer(container)
add_fuzzer(disk)
add_fuzzer(elf tools/scan.c)
add_fuzzer(ptx plugins/cuda/adapt.c)
add_fuzzer(settings runtime/options.c runtime/selector.c)
add_fuzzer(source)
add_fuzzer(spirv plugins/level_zero/spirv.c)
target_link_options(fuzz_source PRIVATE LINKER:--wrap=stat,--wrap=getcwd)
