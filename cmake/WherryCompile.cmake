# Run at build time by wherry_add_kernels: turns one `source` into the fat binary `output`, and
# writes `output`.d. Its other files stay beside it for whoever wants to read them.
cmake_minimum_required(VERSION 3.22)
include("${settings}")
cmake_path(REMOVE_EXTENSION output LAST_ONLY OUTPUT_VARIABLE work)

# Runs a command. If it fails, sets `problem` to what it printed and leaves the calling function.
macro(attempt)
  execute_process(COMMAND ${command} RESULT_VARIABLE result OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT result EQUAL 0)
    string(REGEX REPLACE "PLEASE submit a bug report.*" "" log "${log}")
    list(GET command 0 program)
    cmake_path(GET program FILENAME program)
    set(problem "${log}${program} failed (${result})" PARENT_SCOPE)
    return()
  endif()
endmacro()

# Sets `ir` to the source's unoptimised IR, and `kernels` to their names. Only the first pass warns.
function(front_end format)
  set(quiet "")
  if(warned)
    set(quiet -w)
  endif()
  cmake_path(GET source PARENT_PATH parent)
  # Under C99's rule, a plain inline function that is not inlined would be undefined.
  set(command "${WHERRY_CLANG}" ${ARGN} -x cl -O2 -fgnu89-inline ${options} ${preprocessor} ${quiet}
              "-fmacro-prefix-map=${base}/=" "-fmacro-prefix-map=${parent}/=" -g0
              -Xclang -disable-llvm-passes -MD -MF "${work}.${format}.d" -MQ "${output}"
              -S -emit-llvm -o "${work}.${format}.ll" "${source}")
  attempt()
  if(log)
    string(STRIP "${log}" log)
    message(NOTICE "${log}")
  endif()
  file(READ "${work}.${format}.d" rule)
  file(APPEND "${output}.d" "${rule}")
  file(READ "${work}.${format}.ll" ir)
  string(REGEX MATCHALL "\ndefine [a-z_ ]*_kernel void @[^(]+" kernels "${ir}")
  list(TRANSFORM kernels REPLACE ".*@" "")
  set(kernels "${kernels}" PARENT_SCOPE)
  set(ir "${ir}" PARENT_SCOPE)
  set(warned TRUE PARENT_SCOPE)
endfunction()

# Sets `optimize` to an opt command that keeps only the kernels. clang gives each a callable twin,
# which for PTX it marks noinline.
macro(choose_optimizer passes)
  set(optimize "${WHERRY_LLVM_DIR}/opt" "-passes=internalize,forceattrs,globaldce,${passes}")
  foreach(kernel IN LISTS kernels)
    list(APPEND optimize "-internalize-public-api-list=${kernel}"
         "-force-remove-attribute=__clang_ocl_kern_imp_${kernel}:noinline")
  endforeach()
endmacro()

# Links in what the source needs of our own built-ins for the format, then of any other libraries.
macro(link_support format target)
  set(command "${WHERRY_CLANG}" ${target} -cl-std=CL2.0 -O2 -Xclang -disable-llvm-passes -w
              -c -emit-llvm -o "${work}.${format}.support.bc" "${support}/${format}.cl")
  attempt()
  set(command "${WHERRY_LLVM_DIR}/llvm-link" --only-needed --suppress-warnings
              "${work}.${format}.ll" "${work}.${format}.support.bc" ${ARGN}
              -o "${work}.${format}.linked.bc")
  attempt()
endmacro()

macro(refuse_undefined names)
  if(${names})
    list(REMOVE_DUPLICATES ${names})
    list(SORT ${names})
    list(JOIN ${names} ", " text)
    if(EXISTS "${WHERRY_LLVM_DIR}/llvm-cxxfilt")
      execute_process(COMMAND "${WHERRY_LLVM_DIR}/llvm-cxxfilt" ${${names}} OUTPUT_VARIABLE text
                      OUTPUT_STRIP_TRAILING_WHITESPACE)
      string(REPLACE "\n" ", " text "${text}")
    endif()
    set(problem "undefined: ${text}" PARENT_SCOPE)
    return()
  endif()
endmacro()

# Sets `conversions` to the convert_ functions that the source calls, as spirv.cl wants them.
function(list_conversions)
  set(pattern "convert_(u?char|u?short|u?int|u?long|float|double)([0-9]*)(_sat)?(_rt[ezpn])?")
  string(REGEX MATCHALL "\ndeclare [^@]*@_Z[0-9]+${pattern}" names "${ir}")
  list(TRANSFORM names REPLACE ".*@_Z[0-9]+" "")
  list(REMOVE_DUPLICATES names)
  set(conversions "")
  foreach(name IN LISTS names)
    string(REGEX MATCH "${pattern}" name "${name}")
    set(parts "${name},${CMAKE_MATCH_1},${CMAKE_MATCH_2},${CMAKE_MATCH_3},${CMAKE_MATCH_4}")
    string(REGEX REPLACE "^u?(char|short|int|long)$" integer kind "${CMAKE_MATCH_1}")
    string(APPEND conversions "TO_${kind}(${parts}) ")
  endforeach()
  set(conversions "${conversions}" PARENT_SCOPE)
endfunction()

# Given a local or constant array itself, a built-in gets a pointer of the wrong type. The back end
# does cast the result of an instruction, so one is put between.
function(detach_arrays path)
  file(READ "${path}" rest)
  set(done "")
  set(count 0)
  set(use "call [^\n@]*@_Z[^\n@]*(ptr addrspace\\([0-9]\\)) noundef[a-z0-9 ]* ")
  while(rest MATCHES "\n(  [^\n@]*${use})(@[-A-Za-z0-9_.$]+)")
    math(EXPR count "${count} + 1")
    string(FIND "${rest}" "${CMAKE_MATCH_0}" start)
    string(LENGTH "${CMAKE_MATCH_0}" length)
    math(EXPR end "${start} + ${length}")
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(SUBSTRING "${rest}" ${end} -1 after)
    string(APPEND done "${before}\n  %array.${count} = getelementptr i8, ${CMAKE_MATCH_2} "
                       "${CMAKE_MATCH_3}, i64 0")
    set(rest "\n${CMAKE_MATCH_1}%array.${count}${after}")
  endwhile()
  file(WRITE "${path}" "${done}${rest}")
endfunction()

function(build_spirv)
  set(triple spirv64v1.2-unknown-unknown)
  front_end(spirv -target ${triple})
  set(warned ${warned} PARENT_SCOPE)
  if(problem)
    set(problem "${problem}" PARENT_SCOPE)
    return()
  endif()
  list_conversions()
  link_support(spirv "-target;${triple};-DCONVERSIONS=${conversions}")
  # The driver optimises. LLVM's full pipeline would only make what the back end or a driver lacks:
  # i65 loop results, overflow intrinsics, bit reversal.
  set(tidy "function(sroa,early-cse,simplifycfg,adce)")
  choose_optimizer("${tidy},cgscc(inline,${tidy}),globaldce")
  set(command ${optimize} -S "${work}.spirv.linked.bc" -o "${work}.spirv.linked.ll")
  attempt()
  detach_arrays("${work}.spirv.linked.ll")
  set(llc "${WHERRY_LLVM_DIR}/llc" -O0 "${work}.spirv.linked.ll"
          --spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max)
  set(command ${llc} -o "${work}.spvasm")
  attempt()
  # What the back end does not know as a built-in becomes an import.
  file(STRINGS "${work}.spvasm" imports REGEX "LinkageAttributes \".*\" Import")
  list(TRANSFORM imports REPLACE ".*\"(.*)\".*" "\\1")
  list(FILTER imports EXCLUDE REGEX "^__spirv_BuiltIn")
  refuse_undefined(imports)
  set(command ${llc} -filetype=obj -o "${work}.spv")
  attempt()
  set(module "${work}.spv" PARENT_SCOPE)
endfunction()

# clang leaves reqd_work_group_size in metadata that the PTX back end does not read.
function(state_group_sizes)
  string(REGEX MATCHALL "_kernel void @[^\n]* !reqd_work_group_size ![0-9]+" heads "${ir}")
  foreach(head IN LISTS heads)
    string(REGEX MATCH "![0-9]+$" node "${head}")
    string(REGEX MATCH "\n${node} = !{i32 ([0-9]+), i32 ([0-9]+), i32 ([0-9]+)}" found "${ir}")
    set(sizes "${CMAKE_MATCH_1},${CMAKE_MATCH_2},${CMAKE_MATCH_3}")
    string(REGEX REPLACE " #[0-9]+ " "\\0\"nvvm.reqntid\"=\"${sizes}\" " stated "${head}")
    string(REPLACE "${head}" "${stated}" ir "${ir}")
  endforeach()
  file(WRITE "${work}.ptx.ll" "${ir}")
endfunction()

function(build_ptx)
  # The oldest drivers take the oldest ISA. From sm_100 on, llc picks the first that has the target.
  set(isa +ptx78)
  if(NOT arg_PTX_ARCH MATCHES "^sm_[0-9][0-9]$" OR arg_PTX_ARCH STREQUAL sm_88)
    set(isa +ptx88)
  endif()
  set(target -target nvptx64-nvidia-nvcl -march=${arg_PTX_ARCH} -nogpulib --cuda-feature=${isa}
             -Xclang -cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics
             -Xclang -cl-ext=+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_order_acq_rel
             -Xclang -cl-ext=+__opencl_c_atomic_scope_device)
  front_end(ptx ${target})
  if(problem)
    set(problem "${problem}" PARENT_SCOPE)
    return()
  endif()
  state_group_sizes()
  link_support(ptx "${target}" "${WHERRY_LIBCLC}" "${WHERRY_LIBDEVICE}")
  choose_optimizer("nvvm-reflect,default<O2>")
  set(command ${optimize} -mcpu=${arg_PTX_ARCH} -replexitval=never
              -nvvm-reflect-add=__CUDA_PREC_SQRT=1
              -S "${work}.ptx.linked.bc" -o "${work}.ptx.linked.ll")
  attempt()
  # For NVIDIA's OpenCL, PTX does not mark what it lacks as .extern: the driver would just fail.
  file(STRINGS "${work}.ptx.linked.ll" missing REGEX "^(declare |@[^ ]* = external )")
  list(TRANSFORM missing REPLACE "^[^@]*@([^( ]*).*" "\\1")
  list(FILTER missing EXCLUDE REGEX "^llvm\\.")
  refuse_undefined(missing)
  set(command "${WHERRY_LLVM_DIR}/llc" -O2 -mcpu=${arg_PTX_ARCH} -mattr=${isa} -asm-verbose=false
              "${work}.ptx.linked.ll" -o "${work}.ptx")
  attempt()
  set(module "${work}.ptx" PARENT_SCOPE)
endfunction()

if(NOT options MATCHES "(^|;)-cl-std=")
  list(PREPEND options -cl-std=CL1.2)
endif()
set(preprocessor "")
foreach(definition IN LISTS arg_DEFINITIONS)
  if(NOT definition STREQUAL "")
    list(APPEND preprocessor "-D${definition}")
  endif()
endforeach()
foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
  if(NOT folder STREQUAL "")
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${base}")
    list(APPEND preprocessor "-I${folder}")
  endif()
endforeach()

file(WRITE "${output}.d" "")
set(modules "")
cmake_path(GET source EXTENSION LAST_ONLY extension)
string(TOLOWER "${extension}" extension)
if(extension MATCHES "^\\.(spv|ptx|fatbin)$")
  set(formats "")
  set(modules "${source}")
endif()
foreach(format spirv ptx)
  if(NOT format IN_LIST formats)
    continue()
  endif()
  set(problem "")
  cmake_language(CALL build_${format})
  if(NOT problem)
    list(APPEND modules "${module}")
  elseif(format STREQUAL ptx AND NOT arg_FORMATS)
    string(REGEX MATCH "(error|ERROR|undefined): [^\n]*" cause "${problem}")
    message(NOTICE "${source}: warning: no PTX is embedded, so NVIDIA's driver will compile the "
                   "source (${cause}). To silence this, give FORMATS spirv opencl-c.")
  else()
    message(NOTICE "${problem}")
    message(FATAL_ERROR "${source} cannot be compiled to ${format}.")
  endif()
endforeach()
if(opencl-c IN_LIST formats)
  list(APPEND modules "${source}")
endif()

# Drivers know the -cl- options, and few others of clang's.
list(FILTER options INCLUDE REGEX "^-cl-")
list(JOIN options " " options)
execute_process(COMMAND "${tool}" pack -o "${output}" --unit "${unit}" --options "${options}"
                        --trust-siblings --depfile "${work}.pack.d" ${preprocessor} -- ${modules}
                RESULT_VARIABLE result)
if(NOT result EQUAL 0)
  message(FATAL_ERROR "${source} cannot be packed.")
endif()
file(READ "${work}.pack.d" rule)
file(APPEND "${output}.d" "${rule}")
