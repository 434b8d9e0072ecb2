# Run at build time by wherry_add_kernels: packs `inputs` and writes the result to `output` as C.
cmake_minimum_required(VERSION 3.22)
include("${settings}")

cmake_path(REPLACE_EXTENSION output LAST_ONLY fatbin OUTPUT_VARIABLE fatbin)
execute_process(COMMAND "${tool}" pack -o "${fatbin}" -- ${inputs} RESULT_VARIABLE result)
if(NOT result EQUAL 0)
  message(FATAL_ERROR "The kernels of ${arg_NAME} cannot be packed together.")
endif()

file(SIZE "${fatbin}" size)
file(READ "${fatbin}" bytes HEX)
string(REPEAT ".." 20 line)
string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${bytes}")
# The last byte parts this fat binary from the next, for whoever scans the linked file.
file(WRITE "${output}.tmp" "#include \"${arg_NAME}.h\"
__attribute__((aligned(8))) const unsigned char ${arg_NAME}[] = {\n${bytes}0};
const size_t ${arg_NAME}_size = ${size};\n")
file(RENAME "${output}.tmp" "${output}")
