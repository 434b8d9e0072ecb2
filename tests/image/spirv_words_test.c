// SPIR-V that no compiler at hand makes, word by word.
#include "support.h"

#include <spirv/unified1/spirv.h>

#define WORDS(...) bytes_copy((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))
#define RAW(op, ...) (COUNT(((uint32_t[]){0, __VA_ARGS__})) << 16 | (op)), __VA_ARGS__
#define OP(name, ...) RAW(SpvOp##name, __VA_ARGS__)
#define BARE(name) (1 << 16 | SpvOp##name)

enum { K = 1, VOID, INT, TYPE, LABEL, PARAM, A, B, C, D, E, BOUND = 50000 };
enum { UNTYPED_POINTER = 4417, LATER_OP = 60000 };

#define HEADER SpvMagicNumber, 0x00010600, 0, BOUND, 0
#define MODEL                                                                                      \
  OP(Capability, SpvCapabilityKernel),                                                             \
      OP(MemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL)
#define ENTRY OP(EntryPoint, SpvExecutionModelKernel, K, 'k')
#define BEGIN HEADER, MODEL, ENTRY, OP(TypeVoid, VOID), OP(TypeInt, INT, 32, 0)
#define HEAD(type)                                                                                 \
  OP(TypeFunction, TYPE, VOID, type), OP(Function, VOID, K, 0, TYPE),                              \
      OP(FunctionParameter, type, PARAM), OP(Label, LABEL)
#define END BARE(Return), BARE(FunctionEnd)

/// A module with `...` ahead of a kernel that has one parameter of `type`.
#define TAKING(type, ...) WORDS(BEGIN, __VA_ARGS__, HEAD(type), END)
#define WITH(...) TAKING(INT, __VA_ARGS__)
#define DOING(...) WORDS(BEGIN, HEAD(INT), __VA_ARGS__, END)
#define POINTER(id, storage, to) OP(TypePointer, id, SpvStorageClass##storage, to)

static void has(bytes module, const char *kernels) { expect_kernels(read_one(module), kernels); }

static void refused(bytes module, const char *why) {
  expect_refusal(module, WHR_ERROR_INVALID_IMAGE, why);
}

static void pointers_are_told_by_their_storage(void **state) {
  (void)state;
  has(TAKING(A, POINTER(A, Generic, INT)), "k(p)");
  has(TAKING(A, POINTER(A, Function, INT)), "k(v4)");
  has(TAKING(A, RAW(UNTYPED_POINTER, A, SpvStorageClassCrossWorkgroup)), "k(p)");
  has(TAKING(A, RAW(UNTYPED_POINTER, A, SpvStorageClassWorkgroup)), "k(l)");
  has(TAKING(A, RAW(UNTYPED_POINTER, A, SpvStorageClassFunction)), "k(v)");
  has(TAKING(A, OP(TypePipe, A, 0)), "k(o)");
  has(TAKING(A, OP(TypeQueue, A)), "k(o)");
  has(TAKING(A, RAW(LATER_OP, A)), "k(?)");
}

static void decorations_apply_through_groups(void **state) {
  (void)state;
  has(TAKING(C, OP(Decorate, D, SpvDecorationCPacked), OP(DecorationGroup, D),
             OP(Decorate, E, SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeByVal),
             OP(DecorationGroup, E), OP(GroupDecorate, D, B), OP(GroupDecorate, E, PARAM),
             OP(TypeInt, A, 8, 0), OP(TypeStruct, B, A, INT), POINTER(C, Generic, B)),
      "k(v5)");
}

static void a_size_that_is_not_fixed_or_too_large_is_not_said(void **state) {
  (void)state;
  has(TAKING(B, OP(Constant, INT, A, 3), OP(TypeArray, B, INT, A)), "k(v12)");
  has(TAKING(B, OP(SpecConstant, INT, A, 3), OP(TypeArray, B, INT, A)), "k(v)");
  has(TAKING(B, OP(Constant, INT, A, 0x40000001), OP(TypeArray, B, INT, A)), "k(v)");
}

static void a_struct_may_point_to_itself(void **state) {
  (void)state;
  has(TAKING(B, OP(TypeForwardPointer, A, SpvStorageClassCrossWorkgroup), OP(TypeStruct, B, INT, A),
             POINTER(A, CrossWorkgroup, B)),
      "k(v16)");
}

static void a_group_size_may_be_given_by_constants(void **state) {
  (void)state;
#define SIZE_BY_ID                                                                                 \
  OP(ExecutionModeId, K, SpvExecutionModeLocalSizeId, A, A, B), OP(Constant, INT, A, 4)
  has(WITH(SIZE_BY_ID, OP(Constant, INT, B, 2)), "k(v4)[4 4 2]");
  has(WITH(SIZE_BY_ID, OP(SpecConstant, INT, B, 2)), "k(v4)");
  refused(WITH(SIZE_BY_ID), "never defined");
  refused(WITH(OP(ExecutionMode, K, SpvExecutionModeLocalSize, 1, 1)), "three operands");
  refused(WITH(OP(ExecutionMode, K, SpvExecutionModeLocalSize, 1, 0, 1)), "zero");
}

static void capabilities_become_features(void **state) {
  (void)state;
  static const uint32_t cases[][2] = {{SpvCapabilityFloat16Buffer, 0},
                                      {SpvCapabilityGenericPointer, 0},
                                      {SpvCapabilityAtomicFloat32AddEXT, WHR_FEATURE_FLOAT_ATOMICS},
                                      {SpvCapabilityGroupNonUniformVote, WHR_FEATURE_SUB_GROUPS},
                                      {SpvCapabilityPipes, WHR_FEATURE_DEVICE_ENQUEUE}};
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_int_equal(read_one(WITH(OP(Capability, cases[i][0])))->features, cases[i][1]);
}

static void an_extension_may_define_ids_and_do_anything(void **state) {
  (void)state;
  assert_false(read_one(DOING(OP(IAdd, INT, B, PARAM, PARAM)))->kernels[0].indirect);
  assert_true(read_one(DOING(RAW(LATER_OP, INT, A), OP(IAdd, INT, B, A, A)))->kernels[0].indirect);
}

static void recursion_ends_the_search_for_pointers(void **state) {
  (void)state;
  assert_false(read_one(DOING(OP(FunctionCall, VOID, A, K, PARAM)))->kernels[0].indirect);
}

static void shaders_are_unsupported(void **state) {
  (void)state;
  expect_refusal(WORDS(HEADER, OP(Capability, SpvCapabilityShader),
                       OP(MemoryModel, SpvAddressingModelLogical, SpvMemoryModelGLSL450),
                       OP(EntryPoint, SpvExecutionModelGLCompute, K, 'k'), OP(TypeVoid, VOID),
                       OP(TypeInt, INT, 32, 0), HEAD(INT), END),
                 WHR_ERROR_UNSUPPORTED, "Vulkan");
}

static void faults_of_the_header_are_named(void **state) {
  (void)state;
  refused(WORDS(SpvMagicNumber, 0x00020000, 0, BOUND, 0, MODEL), "version");
  refused(WORDS(SpvMagicNumber, 0x00010000, 0, UINT32_MAX, 0, MODEL), "bound");
  refused(WORDS(SpvMagicNumber, 0x00010000, 0, BOUND, 1, MODEL), "reserved");
  refused(WITH(MODEL), "2 memory models");
}

static void faults_of_instructions_are_named(void **state) {
  (void)state;
  refused(WITH(0), "length of 0");
  refused(WITH(RAW(9, 0)), "9, is unknown");
  refused(WITH(OP(TypeInt, A, 32)), "OpTypeInt at word 20 has too few operands");
  refused(WITH(OP(TypeBool, A, 1)), "too many operands");
  refused(WITH(OP(Name, K, 0x61616161)), "string without an end");
  refused(WITH(OP(TypeBool, BOUND)), "out of bounds");
  refused(WITH(OP(Name, 0, 'x')), "out of bounds");
  refused(WITH(OP(TypeBool, INT)), "a second time");
  refused(WITH(OP(Name, A, 'x')), "never defined");
  refused(WITH(OP(Decorate, A, SpvDecorationCPacked)), "never defined");
  refused(DOING(OP(IAdd, INT, A, PARAM, B)), "never defined");
  refused(DOING(OP(IAdd, PARAM, A, PARAM, PARAM)), "to be a type");
}

static void faults_of_types_are_named(void **state) {
  (void)state;
  refused(WITH(OP(TypeStruct, A, A)), "contains itself");
  refused(WITH(OP(TypeStruct, A, B), OP(TypeStruct, B, A)), "contains itself");
  refused(WITH(OP(TypeForwardPointer, A, SpvStorageClassGeneric), POINTER(B, Generic, A),
               POINTER(A, Generic, B)),
          "contains itself");
  refused(WITH(OP(Constant, INT, A, 1), OP(TypeStruct, B, A)), "not a type");
}

static void faults_of_functions_are_named(void **state) {
  (void)state;
  refused(DOING(OP(FunctionCall, VOID, A, INT)), "to be an OpFunction");
  refused(DOING(OP(FunctionCall, VOID, A, K)), "arguments");
  refused(DOING(OP(Branch, PARAM), OP(Label, A)), "to be an OpLabel");
  refused(DOING(OP(Label, A)), "out of place");
  refused(WITH(BARE(Return)), "out of place");
  refused(WITH(OP(Constant, INT, A, 1), OP(IAdd, INT, B, A, A)), "out of place");
  refused(WORDS(BEGIN, HEAD(INT), BARE(FunctionEnd)), "out of place");
  refused(WORDS(BEGIN, HEAD(INT), BARE(Return)), "has no end");
#define NO_PARAMS OP(Function, VOID, K, 0, TYPE), BARE(FunctionEnd)
  refused(WORDS(BEGIN, OP(TypeFunction, TYPE, VOID, INT), NO_PARAMS), "unlike its type");
  refused(WORDS(BEGIN, OP(TypeFunction, TYPE, VOID), NO_PARAMS), "has no body");
  refused(WITH(ENTRY), "kernel 'k' is defined twice");
}

static void ten_thousand_kernels_can_call_each_other_in_a_chain(void **state) {
  (void)state;
  enum { KERNELS_IN_CHAIN = 10000, FIRST = 100, IDS = 3 };
  char *entries, *functions;
  size_t entries_size, functions_size;
  FILE *to_entries = open_memstream(&entries, &entries_size);
  FILE *to_functions = open_memstream(&functions, &functions_size);
  for (uint32_t i = 0, id = FIRST; i < KERNELS_IN_CHAIN; i++, id += IDS) {
    uint32_t entry[] = {OP(EntryPoint, SpvExecutionModelKernel, id, 0, 0, 0, 0)};
    (void)snprintf((char *)&entry[3], 16, "indirect%05u", i % 100000);
    // The last one calls an import.
    const uint32_t function[] = {
        OP(Function, VOID, id, 0, TYPE), OP(Label, id + 1),
        OP(FunctionCall, VOID, id + 2, i + 1 < KERNELS_IN_CHAIN ? id + IDS : K), END};
    assert_int_equal(fwrite(entry, sizeof entry, 1, to_entries), 1);
    assert_int_equal(fwrite(function, sizeof function, 1, to_functions), 1);
  }
  assert_int_equal(fclose(to_entries) | fclose(to_functions), 0);
  bytes module = bytes_join(WORDS(HEADER, MODEL), 0, (bytes){(void *)entries, entries_size});
  module =
      bytes_join(module, 0, WORDS(OP(TypeVoid, VOID), OP(TypeFunction, TYPE, VOID), NO_PARAMS));
  module = bytes_join(module, 0, (bytes){(void *)functions, functions_size});
  free(entries);
  free(functions);
  expect_indirect_by_name(read_one(module), KERNELS_IN_CHAIN);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pointers_are_told_by_their_storage),
      cmocka_unit_test(decorations_apply_through_groups),
      cmocka_unit_test(a_size_that_is_not_fixed_or_too_large_is_not_said),
      cmocka_unit_test(a_struct_may_point_to_itself),
      cmocka_unit_test(a_group_size_may_be_given_by_constants),
      cmocka_unit_test(capabilities_become_features),
      cmocka_unit_test(an_extension_may_define_ids_and_do_anything),
      cmocka_unit_test(recursion_ends_the_search_for_pointers),
      cmocka_unit_test(shaders_are_unsupported),
      cmocka_unit_test(faults_of_the_header_are_named),
      cmocka_unit_test(faults_of_instructions_are_named),
      cmocka_unit_test(faults_of_types_are_named),
      cmocka_unit_test(faults_of_functions_are_named),
      cmocka_unit_test(ten_thousand_kernels_can_call_each_other_in_a_chain),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
