// SPIR-V that OpenCL C cannot express.
#include "kernels/assembler.h"
#include "kernels/kernels.h"

// clang-format off
enum {
  ID_VOID = 1, ID_BOOL, ID_U8, ID_U16, ID_U32, ID_U64, ID_POINTER, ID_KERNEL_TYPE, ID_HELPER_TYPE,
  ID_KERNEL, ID_HELPER, ID_OUT, ID_MARK, ID_LIMIT, ID_ZERO, ID_ONE,
  ID_SPEC, ID_FIRST_FREE = ID_SPEC + TEST_SPEC_COUNT
};
// clang-format on

static void declare_kernel(assembler *a, const char *name) {
  OP(a, SpvOpCapability, SpvCapabilityAddresses);
  OP(a, SpvOpCapability, SpvCapabilityKernel);
  OP(a, SpvOpCapability, SpvCapabilityInt64);
  OP(a, SpvOpExtInstImport, a->next_id++);
  text(a, "OpenCL.std");
  OP(a, SpvOpMemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL);
  OP(a, SpvOpEntryPoint, SpvExecutionModelKernel, ID_KERNEL);
  text(a, name);
  OP(a, SpvOpSource, SpvSourceLanguageOpenCL_C, 102000);
}

static void declare_types(assembler *a, uint32_t element) {
  OP(a, SpvOpTypeVoid, ID_VOID);
  OP(a, SpvOpTypeInt, ID_U32, 32, 0);
  OP(a, SpvOpTypeInt, ID_U64, 64, 0);
  OP(a, SpvOpTypePointer, ID_POINTER, SpvStorageClassCrossWorkgroup, element);
  OP(a, SpvOpTypeFunction, ID_KERNEL_TYPE, ID_VOID, ID_POINTER);
}

static void begin_kernel(assembler *a) {
  OP(a, SpvOpFunction, ID_VOID, ID_KERNEL, SpvFunctionControlMaskNone, ID_KERNEL_TYPE);
  OP(a, SpvOpFunctionParameter, ID_POINTER, ID_OUT);
  OP(a, SpvOpLabel, a->next_id++);
}

static void linking_module(assembler *a, const char *symbol, bool exports, unsigned stamp) {
  OP(a, SpvOpCapability, SpvCapabilityLinkage);
  declare_kernel(a, exports ? "exporter" : "importer");
  OP(a, SpvOpDecorate, ID_HELPER, SpvDecorationLinkageAttributes);
  text(a, symbol);
  MORE(a, exports ? SpvLinkageTypeExport : SpvLinkageTypeImport);
  declare_types(a, ID_U32);
  OP(a, SpvOpTypeFunction, ID_HELPER_TYPE, ID_U32);
  if (exports) {
    OP(a, SpvOpConstant, ID_U32, ID_MARK, TEST_STAMP_BASE + stamp);
    OP(a, SpvOpConstant, ID_U32, ID_LIMIT, TEST_STAMP_LIMIT);
  }

  OP(a, SpvOpFunction, ID_U32, ID_HELPER, SpvFunctionControlMaskNone, ID_HELPER_TYPE);
  if (exports) {
    uint32_t remainder = a->next_id++;
    OP(a, SpvOpLabel, a->next_id++);
    OP(a, SpvOpUMod, ID_U32, remainder, ID_MARK, ID_LIMIT);
    OP(a, SpvOpReturnValue, remainder);
  }
  OP(a, SpvOpFunctionEnd);

  begin_kernel(a);
  uint32_t result = a->next_id++;
  OP(a, SpvOpFunctionCall, ID_U32, result, ID_HELPER);
  OP(a, SpvOpStore, ID_OUT, result);
}

static void specialized_module(assembler *a) {
  OP(a, SpvOpCapability, SpvCapabilityInt8);
  OP(a, SpvOpCapability, SpvCapabilityInt16);
  declare_kernel(a, "specialized");
  for (uint32_t i = 0; i < TEST_SPEC_COUNT; i++)
    OP(a, SpvOpDecorate, ID_SPEC + i, SpvDecorationSpecId, TEST_SPEC_BOOL + i);
  declare_types(a, ID_U64);
  OP(a, SpvOpTypeBool, ID_BOOL);
  OP(a, SpvOpTypeInt, ID_U8, 8, 0);
  OP(a, SpvOpTypeInt, ID_U16, 16, 0);
  OP(a, SpvOpConstant, ID_U64, ID_ZERO, 0, 0);
  OP(a, SpvOpConstant, ID_U64, ID_ONE, 1, 0);
  OP(a, SpvOpSpecConstantTrue, ID_BOOL, ID_SPEC);
  OP(a, SpvOpSpecConstant, ID_U8, ID_SPEC + 1, 8);
  OP(a, SpvOpSpecConstant, ID_U16, ID_SPEC + 2, 16);
  OP(a, SpvOpSpecConstant, ID_U32, ID_SPEC + 3, 32);
  OP(a, SpvOpSpecConstant, ID_U64, ID_SPEC + 4, 64, 0);

  begin_kernel(a);
  uint32_t place = ID_OUT;
  for (uint32_t i = 0; i < TEST_SPEC_COUNT; i++) {
    uint32_t wide = a->next_id++, next = a->next_id++;
    if (i == 0)
      OP(a, SpvOpSelect, ID_U64, wide, ID_SPEC, ID_ONE, ID_ZERO);
    else if (i < TEST_SPEC_COUNT - 1)
      OP(a, SpvOpUConvert, ID_U64, wide, ID_SPEC + i);
    else
      wide = ID_SPEC + i;
    OP(a, SpvOpStore, place, wide);
    OP(a, SpvOpInBoundsPtrAccessChain, ID_POINTER, next, place, ID_ONE);
    place = next;
  }
}

void *test_module(test_module_kind kind, unsigned stamp, size_t *out_size) {
  if (stamp >= TEST_STAMP_LIMIT) return NULL;
  assembler a = {.words = {SpvMagicNumber, 0x00010000}, .count = 5, .next_id = ID_FIRST_FREE};
  if (kind == TEST_MODULE_SPECIALIZED)
    specialized_module(&a);
  else
    linking_module(&a, kind == TEST_MODULE_UNRESOLVED ? "defined_nowhere" : "stamp_of",
                   kind == TEST_MODULE_EXPORTER, stamp);
  OP(&a, SpvOpReturn);
  OP(&a, SpvOpFunctionEnd);
  return finish(&a, out_size);
}
