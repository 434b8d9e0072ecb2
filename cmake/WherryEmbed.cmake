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
if(arg_REGISTER)
  # 101 is the earliest priority that is not reserved, so the target's own constructors can launch.
  file(APPEND "${output}.tmp" "#include <wherry/registration.h>
whr_unit ${arg_NAME}_unit = {sizeof(whr_unit), ${arg_NAME}, ${size}, \"${arg_NAME}\",
                             WHR_THIS_LIBRARY, 0, NULL, NULL, NULL, NULL, NULL};
__attribute__((constructor(101))) static void ${arg_NAME}_register(void) {
  whr_unit_register(&${arg_NAME}_unit);
}
__attribute__((destructor(101))) static void ${arg_NAME}_finalize(void) {
  whr_unit_finalize(&${arg_NAME}_unit);
}\n")
endif()
file(RENAME "${output}.tmp" "${output}")
