#include "tools/doctor/probe.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

static const char source[] =
    "kernel void add(global int *p, int a, int b) { p[get_global_id(0)] += a - b; }\n";

// %envreg3 is the launch's offset: docs/cuda.md has the convention.
static const char ptx[] =
    ".version 6.0\n"
    ".target sm_50, texmode_independent\n"
    ".address_size 64\n"
    ".entry add(.param .u64 .ptr .global .align 4 add_p, .param .u32 add_a, .param .u32 add_b)\n"
    "{\n"
    "  .reg .b32 %r<8>;\n"
    "  .reg .b64 %rd<2>;\n"
    "  ld.param.u64 %rd0, [add_p];\n"
    "  ld.param.u32 %r0, [add_a];\n"
    "  ld.param.u32 %r1, [add_b];\n"
    "  mov.u32 %r2, %ctaid.x;\n"
    "  mov.u32 %r3, %ntid.x;\n"
    "  mov.u32 %r4, %tid.x;\n"
    "  mov.b32 %r7, %envreg3;\n"
    "  mad.lo.s32 %r5, %r2, %r3, %r4;\n"
    "  add.s32 %r5, %r5, %r7;\n"
    "  mul.wide.u32 %rd1, %r5, 4;\n"
    "  add.s64 %rd0, %rd0, %rd1;\n"
    "  ld.global.u32 %r6, [%rd0];\n"
    "  add.s32 %r6, %r6, %r0;\n"
    "  sub.s32 %r6, %r6, %r1;\n"
    "  st.global.u32 [%rd0], %r6;\n"
    "  ret;\n"
    "}\n";

// clang-format off
enum {
  VOID = 1, INT, LONG, LONG3, TO_LONG3, TO_INT, SIGNATURE, GLOBAL_ID,
  KERNEL, P, A, B, START, IDS, ID, PLACE, OLD, STEP, NEW, ID_BOUND
};

#define WORD_COUNT(...) (sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define OP(op, ...) (WORD_COUNT(op, __VA_ARGS__) << SpvWordCountShift | (op)), __VA_ARGS__
#define BARE(op) (1U << SpvWordCountShift | (op))

static const uint32_t spirv[] = {
    SpvMagicNumber, 0x00010000, 0, ID_BOUND, 0,
    OP(SpvOpCapability, SpvCapabilityAddresses),
    OP(SpvOpCapability, SpvCapabilityKernel),
    OP(SpvOpCapability, SpvCapabilityInt64),
    OP(SpvOpMemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL),
    OP(SpvOpEntryPoint, SpvExecutionModelKernel, KERNEL, 'a' | 'd' << 8 | 'd' << 16, GLOBAL_ID),
    OP(SpvOpSource, SpvSourceLanguageOpenCL_C, 102000),
    OP(SpvOpDecorate, GLOBAL_ID, SpvDecorationBuiltIn, SpvBuiltInGlobalInvocationId),
    OP(SpvOpDecorate, GLOBAL_ID, SpvDecorationConstant),
    OP(SpvOpTypeVoid, VOID),
    OP(SpvOpTypeInt, INT, 32, 0),
    OP(SpvOpTypeInt, LONG, 64, 0),
    OP(SpvOpTypeVector, LONG3, LONG, 3),
    OP(SpvOpTypePointer, TO_LONG3, SpvStorageClassInput, LONG3),
    OP(SpvOpTypePointer, TO_INT, SpvStorageClassCrossWorkgroup, INT),
    OP(SpvOpTypeFunction, SIGNATURE, VOID, TO_INT, INT, INT),
    OP(SpvOpVariable, TO_LONG3, GLOBAL_ID, SpvStorageClassInput),
    OP(SpvOpFunction, VOID, KERNEL, SpvFunctionControlMaskNone, SIGNATURE),
    OP(SpvOpFunctionParameter, TO_INT, P),
    OP(SpvOpFunctionParameter, INT, A),
    OP(SpvOpFunctionParameter, INT, B),
    OP(SpvOpLabel, START),
    OP(SpvOpLoad, LONG3, IDS, GLOBAL_ID),
    OP(SpvOpCompositeExtract, LONG, ID, IDS, 0),
    OP(SpvOpInBoundsPtrAccessChain, TO_INT, PLACE, P, ID),
    OP(SpvOpLoad, INT, OLD, PLACE),
    OP(SpvOpISub, INT, STEP, A, B),
    OP(SpvOpIAdd, INT, NEW, OLD, STEP),
    OP(SpvOpStore, PLACE, NEW),
    BARE(SpvOpReturn),
    BARE(SpvOpFunctionEnd)};
// clang-format on

whr_pack_item probe_code(whr_format format) {
  if (format == WHR_FORMAT_SPIRV) return (whr_pack_item){format, spirv, .size = sizeof spirv};
  const char *text = format == WHR_FORMAT_PTX ? ptx : source;
  return (whr_pack_item){format, text, .size = strlen(text)};
}
