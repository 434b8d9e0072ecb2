#include "compiler/ptx_backend.h"

#include "compiler/toolchain.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <string.h>

// The oldest drivers take the oldest version. Later GPUs need the first that has them.
const char *ptx_isa(const char *gpu) {
  if (matches(gpu, "sm_88 sm_110*")) return "+ptx90";
  return matches(gpu, "sm_[0-9][0-9]") ? "+ptx78" : equal(gpu, "sm_90a") ? "+ptx80" : "+ptx88";
}

const char *libdevice_file(void) {
  static const char *const places[] = {
      WHR_LIBDEVICE, "/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc",
      "/opt/cuda/nvvm/libdevice/libdevice.10.bc", "/usr/local/cuda/nvvm/libdevice/libdevice.10.bc"};
  return find_file("WHERRY_LIBDEVICE", places, COUNT(places));
}

static LLVMTargetMachineRef machine_for(LLVMModuleRef module, const char *gpu) {
  ir_set_options();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMTargetRef target;
  char *message;
  if (LLVMGetTargetFromTriple(LLVMGetTarget(module), &target, &message)) fail("%s", message);
  return LLVMCreateTargetMachine(target, LLVMGetTarget(module), gpu, ptx_isa(gpu),
                                 LLVMCodeGenLevelAggressive, LLVMRelocDefault,
                                 LLVMCodeModelDefault);
}

LLVMValueRef build_ptx(LLVMBuilderRef builder, LLVMTypeRef result, const char *text,
                       const char *constraints, LLVMValueRef operand) {
  unsigned count = operand != NULL;
  LLVMTypeRef param = operand ? LLVMTypeOf(operand) : NULL;
  LLVMTypeRef type = LLVMFunctionType(result, &param, count, false);
  LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                       false, false, LLVMInlineAsmDialectATT, false);
  LLVMValueRef call = LLVMBuildCall2(builder, type, code, &operand, count, "");
  static const char *const pure[] = {"memory", "nounwind", "willreturn"};
  for (size_t i = 0; i < COUNT(pure); i++)
    ir_add_attribute(call, LLVMAttributeFunctionIndex, pure[i], 0);
  return call;
}

// ptxas crashes on 2^31, and this is as far beyond every GPU.
static unsigned long long bounded(LLVMValueRef size) {
  unsigned long long value = LLVMConstIntGetZExtValue(size);
  return value < UINT16_MAX ? value : UINT16_MAX;
}

// clang leaves reqd_work_group_size in metadata that the back end does not read.
static void state_group_size(LLVMValueRef function) {
  LLVMMetadataRef required = ir_metadata(function, "reqd_work_group_size");
  if (!required) return;
  LLVMValueRef sizes[3], node = LLVMMetadataAsValue(ir_context(), required);
  if (LLVMGetMDNodeNumOperands(node) != COUNT(sizes)) return;
  LLVMGetMDNodeOperands(node, sizes);
  ir_set_note(function, "nvvm.reqntid",
              format("%llu,%llu,%llu", bounded(sizes[0]), bounded(sizes[1]), bounded(sizes[2])));
}

void optimize_for_ptx(LLVMModuleRef module, const char *gpu) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv) state_group_size(function);
  }
  // Alignment does not show through a generic pointer, and the back end needs it to widen loads.
  LLVMErrorRef error = LLVMRunPasses(
      module, "globaldce,nvvm-reflect,default<O3>,function(infer-address-spaces,infer-alignment)",
      machine_for(module, gpu), LLVMCreatePassBuilderOptions());
  if (error) fail("%s", LLVMGetErrorMessage(error));
}

static LLVMTypeRef padded_type(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMVectorTypeKind && LLVMGetVectorSize(type) == 3)
    return LLVMVectorType(LLVMGetElementType(type), 4);
  if (kind == LLVMArrayTypeKind)
    return LLVMArrayType2(padded_type(LLVMGetElementType(type)), LLVMGetArrayLength2(type));
  if (kind != LLVMStructTypeKind) return type;
  unsigned count = LLVMCountStructElementTypes(type);
  LLVMTypeRef *fields = allocate(count, sizeof(LLVMTypeRef));
  bool changed = false;
  for (unsigned i = 0; i < count; i++) {
    fields[i] = padded_type(LLVMStructGetTypeAtIndex(type, i));
    changed |= fields[i] != LLVMStructGetTypeAtIndex(type, i);
  }
  return changed ? LLVMStructTypeInContext(ir_context(), fields, count, LLVMIsPackedStruct(type))
                 : type;
}

static LLVMValueRef padded(LLVMValueRef value) {
  LLVMTypeRef type = padded_type(LLVMTypeOf(value));
  if (type == LLVMTypeOf(value)) return value;
  if (LLVMIsUndef(value)) return LLVMGetUndef(type);
  if (LLVMIsNull(value)) return LLVMConstNull(type);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  unsigned count = kind == LLVMVectorTypeKind  ? 3
                   : kind == LLVMArrayTypeKind ? (unsigned)LLVMGetArrayLength2(type)
                                               : LLVMCountStructElementTypes(type);
  LLVMValueRef *parts = allocate(count + 1, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++) parts[i] = padded(LLVMGetAggregateElement(value, i));
  if (kind == LLVMArrayTypeKind) return LLVMConstArray2(LLVMGetElementType(type), parts, count);
  if (kind == LLVMStructTypeKind) return LLVMConstNamedStruct(type, parts, count);
  parts[count] = LLVMConstNull(LLVMGetElementType(type));
  return LLVMConstVector(parts, count + 1);
}

// In a table, the back end leaves out the padding of a 3-element vector, which shifts all that
// follows. So tables get 4-element ones.
static void pad_table(LLVMModuleRef module, LLVMValueRef table) {
  LLVMValueRef value = LLVMGetInitializer(table), wide = value ? padded(value) : NULL;
  if (wide == value) return;
  const char *name = format("%s", ir_name(table));
  LLVMValueRef twin = LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(wide), "",
                                                  LLVMGetPointerAddressSpace(LLVMTypeOf(table)));
  LLVMSetInitializer(twin, wide);
  LLVMSetGlobalConstant(twin, LLVMIsGlobalConstant(table));
  LLVMSetLinkage(twin, LLVMGetLinkage(table));
  LLVMSetAlignment(twin, LLVMGetAlignment(table));
  LLVMReplaceAllUsesWith(table, twin);
  LLVMDeleteGlobal(table);
  ir_rename(twin, name);
}

// The name that a line such as ".func (.param .b32 result) name(" declares; else NULL.
static const char *function_named_by(const char *line) {
  if (!starts_with(line, ".func")) return NULL;
  line += strlen(".func");
  line += strspn(line, " ");
  if (*line == '(') line += strcspn(line, ")");
  line += strspn(line, ") ");
  return format("%.*s", (int)strcspn(line, "( \n"), line);
}

// For NVIDIA's OpenCL the back end says nothing of a function's linkage.
static bytes mark_linkage(LLVMModuleRef module, char *rest) {
  char *text;
  size_t size;
  FILE *out = open_text(&text, &size);
  for (const char *line; (line = strsep(&rest, "\n"));) {
    const char *name = function_named_by(line);
    LLVMValueRef function = name ? LLVMGetNamedFunction(module, name) : NULL;
    if (function && LLVMGetLinkage(function) == LLVMExternalLinkage)
      (void)fputs(LLVMIsDeclaration(function) ? ".extern " : ".visible ", out);
    (void)fprintf(out, "%s%s", line, rest ? "\n" : "");
  }
  close_text(out);
  return (bytes){text, size};
}

bytes emit_ptx(LLVMModuleRef module, const char *gpu) {
  list globals = ir_globals(module);
  LIST_EACH (LLVMValueRef, global, &globals) pad_table(module, global);
  LLVMMemoryBufferRef code;
  char *message;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine_for(module, gpu), module, LLVMAssemblyFile,
                                          &message, &code))
    fail("%s", message);
  return mark_linkage(module,
                      format("%.*s", (int)LLVMGetBufferSize(code), LLVMGetBufferStart(code)));
}
