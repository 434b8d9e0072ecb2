#include "kernels/parts.h"

#include "image/writer.h"
#include "kernels/assembler.h"

#include <stdio.h>

// clang-format off
enum {
  ID_VOID = 1, ID_U8, ID_U32, ID_U64, ID_PAIR, ID_SHAPE, ID_POINTER, ID_KERNEL_TYPE,
  ID_FUNCTION_TYPE, ID_KERNEL, ID_FUNCTION, ID_IMPORT, ID_OUT, ID_VALUE, ID_SPEC,
  ID_FIRST_FREE = ID_SPEC + 6
};
// clang-format on

static assembler begin(uint32_t capability) {
  assembler a = {.words = {SpvMagicNumber, 0x00010000}, .count = 5, .next_id = ID_FIRST_FREE};
  OP(&a, SpvOpCapability, SpvCapabilityAddresses);
  OP(&a, SpvOpCapability, SpvCapabilityKernel);
  OP(&a, SpvOpCapability, SpvCapabilityLinkage);
  OP(&a, SpvOpCapability, SpvCapabilityInt64);
  OP(&a, SpvOpCapability, capability);
  return a;
}

static void declare(assembler *a, const char *kernel) {
  OP(a, SpvOpExtInstImport, a->next_id++);
  text(a, "OpenCL.std");
  OP(a, SpvOpMemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL);
  if (kernel) {
    OP(a, SpvOpEntryPoint, SpvExecutionModelKernel, ID_KERNEL);
    text(a, kernel);
  }
  OP(a, SpvOpSource, SpvSourceLanguageOpenCL_C, 102000);
}

static void link_as(assembler *a, uint32_t id, const char *name, uint32_t type) {
  if (!name) return;
  OP(a, SpvOpDecorate, id, SpvDecorationLinkageAttributes);
  text(a, name);
  MORE(a, type);
}

static void begin_kernel(assembler *a, uint32_t more_args) {
  OP(a, SpvOpFunction, ID_VOID, ID_KERNEL, SpvFunctionControlMaskNone, ID_KERNEL_TYPE);
  OP(a, SpvOpFunctionParameter, ID_POINTER, ID_OUT);
  while (more_args--) OP(a, SpvOpFunctionParameter, ID_U32, a->next_id++);
  OP(a, SpvOpLabel, a->next_id++);
}

static void end_kernel(assembler *a, uint32_t result) {
  OP(a, SpvOpStore, ID_OUT, result);
  OP(a, SpvOpReturn);
  OP(a, SpvOpFunctionEnd);
}

static uint32_t emit(assembler *a, uint32_t op, uint32_t first, uint32_t second) {
  OP(a, op, ID_U32, a->next_id, first);
  if (second) MORE(a, second);
  return a->next_id++;
}

static void *spirv_of(const test_part *part, size_t *out_size) {
  assembler a = begin(part->fp64 ? SpvCapabilityFloat64 : SpvCapabilityInt8);
  if (part->weak) {
    OP(&a, SpvOpExtension);
    text(&a, "SPV_KHR_linkonce_odr");
  }
  declare(&a, part->kernel);
  link_as(&a, ID_FUNCTION, part->exports,
          part->weak ? SpvLinkageTypeLinkOnceODR : SpvLinkageTypeExport);
  link_as(&a, ID_IMPORT, part->imports, SpvLinkageTypeImport);
  if (part->specialized) OP(&a, SpvOpDecorate, ID_SPEC, SpvDecorationSpecId, TEST_PART_SPEC_ID);
  OP(&a, SpvOpTypeVoid, ID_VOID);
  OP(&a, SpvOpTypeInt, ID_U32, 32, 0);
  OP(&a, SpvOpTypePointer, ID_POINTER, SpvStorageClassCrossWorkgroup, ID_U32);
  OP(&a, SpvOpTypeFunction, ID_KERNEL_TYPE, ID_VOID, ID_POINTER);
  for (uint32_t i = 0; i < part->more_args; i++) MORE(&a, ID_U32);
  OP(&a, SpvOpTypeFunction, ID_FUNCTION_TYPE, ID_U32);
  OP(&a, SpvOpConstant, ID_U32, ID_VALUE, part->value);
  if (part->specialized) OP(&a, SpvOpSpecConstant, ID_U32, ID_SPEC, 0);
  if (part->imports) {
    OP(&a, SpvOpFunction, ID_U32, ID_IMPORT, SpvFunctionControlMaskNone, ID_FUNCTION_TYPE);
    OP(&a, SpvOpFunctionEnd);
  }
  // The kernel comes first, so that it changes the numbers of the function's ids.
  if (part->kernel) {
    begin_kernel(&a, part->more_args);
    end_kernel(&a, emit(&a, SpvOpFunctionCall, ID_FUNCTION, 0));
  }
  OP(&a, SpvOpFunction, ID_U32, ID_FUNCTION, SpvFunctionControlMaskNone, ID_FUNCTION_TYPE);
  OP(&a, SpvOpLabel, a.next_id++);
  uint32_t sum = part->specialized ? emit(&a, SpvOpIAdd, ID_VALUE, ID_SPEC) : ID_VALUE;
  if (part->imports) sum = emit(&a, SpvOpIAdd, sum, emit(&a, SpvOpFunctionCall, ID_IMPORT, 0));
  OP(&a, SpvOpReturnValue, sum);
  OP(&a, SpvOpFunctionEnd);
  return finish(&a, out_size);
}

static void write_call(FILE *out, const char *name) {
  (void)fprintf(out, "{ .param .b32 got; call.uni (got), %s, (); ld.param.b32 %%r1, [got]; }\n",
                name);
}

static void write_ptx(FILE *out, const test_part *part) {
  // It is also an opcode.
  const char *name = part->exports ? part->exports : "add";
  (void)fputs(".version 7.0\n.target sm_70, texmode_independent\n.address_size 64\n", out);
  if (part->imports) (void)fprintf(out, ".extern .func (.param .b32 r) %s();\n", part->imports);
  (void)fprintf(out, ".global .align 4 .u32 table[1] = {%u};\n", part->value);
  (void)fprintf(out, "%s .func (.param .b32 r) %s() {\n.reg .b32 %%r<2>;\n",
                !part->exports ? ""
                : part->weak   ? ".weak"
                               : ".visible",
                name);
  (void)fputs("ld.global.u32 %r0, [table];\n", out);
  if (part->specialized)
    (void)fprintf(out, "mov.b32 %%r1, 0x00000000; // whr.constant %d\nadd.s32 %%r0, %%r0, %%r1;\n",
                  TEST_PART_SPEC_ID);
  if (part->imports) write_call(out, part->imports);
  if (part->imports) (void)fputs("add.s32 %r0, %r0, %r1;\n", out);
  (void)fputs("st.param.b32 [r], %r0;\nret;\n}\n", out);
  if (!part->kernel) return;

  (void)fprintf(out, ".visible .entry %s(.param .u64 .ptr .global .align 4 out", part->kernel);
  for (uint32_t i = 0; i < part->more_args; i++) (void)fprintf(out, ", .param .u32 more%u", i);
  (void)fputs(") {\n.reg .b32 %r<2>;\n.reg .b64 %rd<1>;\n", out);
  write_call(out, name);
  (void)fputs("ld.param.u64 %rd0, [out];\nst.global.u32 [%rd0], %r1;\nret;\n}\n", out);
}

void *test_part_image(const test_part *part, uint32_t formats, size_t *out_size) {
  char ptx[2048] = "", table[32];
  FILE *out = fmemopen(ptx, sizeof ptx, "w");
  if (!out) return NULL;
  write_ptx(out, part);
  (void)fclose(out);
  (void)snprintf(table, sizeof table, "%d 4 " TEST_PART_SPEC_NAME, TEST_PART_SPEC_ID);
  const char *constants = part->specialized ? table : NULL;
  size_t size;
  void *spirv = spirv_of(part, &size), *packed;
  const whr_pack_item both[] = {
      {WHR_FORMAT_SPIRV, spirv, size, .unit = "part", .constants = constants},
      {WHR_FORMAT_PTX, ptx, strlen(ptx), .unit = "part", .constants = constants}};
  size_t first = !(formats & WHR_FORMAT_SPIRV), end = formats & WHR_FORMAT_PTX ? 2 : 1;
  (void)whr_fatbin_write(end - first, both + first, &packed, out_size);
  free(spirv);
  return packed;
}

void *test_composite(size_t *out_size) {
  enum { ID_THE_PAIR = ID_SPEC + 4, ID_THE_SHAPE };
  assembler a = begin(SpvCapabilityInt8);
  declare(&a, "composite");
  OP(&a, SpvOpName, ID_THE_SHAPE);
  text(&a, "shape");
  for (uint32_t i = 0; i < 4; i++) OP(&a, SpvOpDecorate, ID_SPEC + i, SpvDecorationSpecId, 20 + i);
  OP(&a, SpvOpTypeVoid, ID_VOID);
  OP(&a, SpvOpTypeInt, ID_U8, 8, 0);
  OP(&a, SpvOpTypeInt, ID_U32, 32, 0);
  OP(&a, SpvOpTypeInt, ID_U64, 64, 0);
  OP(&a, SpvOpConstant, ID_U32, ID_VALUE, 2);
  OP(&a, SpvOpTypeArray, ID_PAIR, ID_U32, ID_VALUE);
  OP(&a, SpvOpTypeStruct, ID_SHAPE, ID_U8, ID_PAIR, ID_U64);
  OP(&a, SpvOpTypePointer, ID_POINTER, SpvStorageClassCrossWorkgroup, ID_SHAPE);
  OP(&a, SpvOpTypeFunction, ID_KERNEL_TYPE, ID_VOID, ID_POINTER);
  OP(&a, SpvOpSpecConstant, ID_U8, ID_SPEC, 1);
  OP(&a, SpvOpSpecConstant, ID_U32, ID_SPEC + 1, 2);
  OP(&a, SpvOpSpecConstant, ID_U32, ID_SPEC + 2, 3);
  OP(&a, SpvOpSpecConstant, ID_U64, ID_SPEC + 3, 4, 0);
  OP(&a, SpvOpSpecConstantComposite, ID_PAIR, ID_THE_PAIR, ID_SPEC + 1, ID_SPEC + 2);
  OP(&a, SpvOpSpecConstantComposite, ID_SHAPE, ID_THE_SHAPE, ID_SPEC, ID_THE_PAIR, ID_SPEC + 3);
  begin_kernel(&a, 0);
  end_kernel(&a, ID_THE_SHAPE);
  return finish(&a, out_size);
}
