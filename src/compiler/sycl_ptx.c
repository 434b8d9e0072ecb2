#include "compiler/sycl_ptx.h"

#include "compiler/attributes.h"
#include "compiler/blocks.h"
#include "compiler/constants.h"
#include "compiler/device.h"
#include "compiler/externals.h"
#include "compiler/ptx_backend.h"
#include "compiler/retarget.h"
#include "compiler/row_widths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// src/device/sycl_ptx, as bitcode.
__asm__(".pushsection .rodata\n.balign 8\nprimitives: .incbin \"" WHR_SYCL_PTX_BITCODE
        "\"\nprimitives_end:\n.popsection");
__attribute__((visibility("hidden"))) extern const char primitives[], primitives_end[];

/// The header's `local_memory_slack`, so that its rounding up folds away.
enum { LOCAL_ALIGNMENT = 128 };

static LLVMTypeRef word_type(void) { return LLVMInt32TypeInContext(ir_context()); }
static LLVMTypeRef pointer_type(unsigned space) {
  return LLVMPointerTypeInContext(ir_context(), space);
}

// PTX cannot say these itself. Sub-groups are no need: any GPU has warps, whatever its driver says.
static const char *state_needs(LLVMModuleRef module) {
  uint64_t features = 0, sub_group = 0;
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (LLVMIsDeclaration(function)) continue;
    features |= optional_features(function);
    sub_group |= sub_group_size_of(function);
  }
  features &= WHR_FEATURE_FP16 | WHR_FEATURE_FP64 | WHR_FEATURE_ATOMIC64;
  return format("// whr.needs %" PRIu64 " %" PRIu64 "\n", features, sub_group);
}

static void lower_constant(LLVMValueRef call) {
  const char *text = format("mov.b32 $0, 0x%08llX; // whr.constant %llu",
                            LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)),
                            LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)));
  ir_replace(call, build_ptx(ir_before(call), word_type(), text, "=r", NULL));
}

// The driver's function takes the arguments as a struct.
static void lower_print(LLVMModuleRef module, LLVMValueRef call) {
  unsigned count = LLVMGetNumArgOperands(call);
  LLVMValueRef *values = allocate(count, sizeof(LLVMValueRef));
  LLVMTypeRef *types = allocate(count, sizeof(LLVMTypeRef));
  LLVMBuilderRef builder = ir_before(call);
  for (unsigned i = 0; i < count; i++) {
    values[i] = LLVMGetOperand(call, i);
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(values[i]));
    if (kind == LLVMPointerTypeKind)
      values[i] = LLVMBuildPointerCast(builder, values[i], pointer_type(0), "");
    else if (kind == LLVMFloatTypeKind)
      values[i] = LLVMBuildFPExt(builder, values[i], LLVMDoubleTypeInContext(ir_context()), "");
    types[i] = LLVMTypeOf(values[i]);
  }
  LLVMTypeRef record = LLVMStructTypeInContext(ir_context(), types + 1, count - 1, false);
  LLVMValueRef args[] = {values[0], LLVMConstNull(pointer_type(0))};
  if (count > 1) {
    args[1] = LLVMBuildAlloca(ir_before(ir_first_instruction(ir_function_of(call))), record, "");
    LLVMSetAlignment(args[1], sizeof(double));
  }
  builder = ir_before(call);
  for (unsigned i = 1; i < count; i++)
    LLVMBuildStore(builder, values[i], LLVMBuildStructGEP2(builder, record, args[1], i - 1, ""));

  LLVMTypeRef params[] = {pointer_type(0), pointer_type(0)};
  LLVMValueRef print = LLVMGetNamedFunction(module, "vprintf");
  if (!print)
    print = LLVMAddFunction(module, "vprintf", LLVMFunctionType(word_type(), params, 2, false));
  ir_replace(call, build_call(builder, print, args));
}

// Both drivers put the first local argument at this array, whose address is a constant.
static LLVMValueRef local_array(LLVMModuleRef module) {
  static const char name[] = "whr_local_memory";
  LLVMValueRef array = LLVMGetNamedGlobal(module, name);
  if (array) return array;
  array = LLVMAddGlobalInAddressSpace(
      module, LLVMArrayType2(LLVMInt8TypeInContext(ir_context()), 0), name, SPACE_LOCAL);
  LLVMSetAlignment(array, LOCAL_ALIGNMENT);
  return array;
}

// The back end takes every pointer in an argument for a global one, which a functor that changes
// itself could make untrue. So the kernel works on a copy, which goes again if it is only read.
static void shield_value(LLVMValueRef function, unsigned index, LLVMTypeRef type) {
  LLVMTargetDataRef target = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
  LLVMAttributeRef stated = ir_attribute(function, index + 1, "align");
  unsigned alignment =
      stated ? (unsigned)LLVMGetEnumAttributeValue(stated) : LLVMABIAlignmentOfType(target, type);
  LLVMBuilderRef builder = ir_before(ir_first_instruction(function));
  LLVMValueRef param = LLVMGetParam(function, index), copy = LLVMBuildAlloca(builder, type, "");
  LLVMSetAlignment(copy, alignment);
  LLVMReplaceAllUsesWith(param, copy);
  LLVMBuildMemCpy(builder, copy, alignment, param, alignment,
                  LLVMConstInt(word_type(), LLVMABISizeOfType(target, type), false));
  ir_add_attribute(function, index + 1, "readonly", 0);
  ir_add_attribute(function, index + 1, "noalias", 0);
}

static void adapt_parameters(LLVMModuleRef module, LLVMValueRef function) {
  bool seeks_local = true;
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMValueRef param = LLVMGetParam(function, i);
    LLVMRemoveEnumAttributeAtIndex(function, i + 1, ir_attribute_kind("byref"));
    if (LLVMGetFunctionCallConv(function) != LLVMPTXKernelCallConv) continue;
    LLVMAttributeRef value = ir_attribute(function, i + 1, "byval");
    if (value) shield_value(function, i, LLVMGetTypeAttributeValue(value));
    if (LLVMTypeOf(param) != pointer_type(SPACE_LOCAL)) continue;
    ir_add_attribute(function, i + 1, "align", LOCAL_ALIGNMENT);
    if (seeks_local) LLVMReplaceAllUsesWith(param, local_array(module));
    seeks_local = false;
  }
}

// A pointer to private memory is a plain one here.
static void drop_private_space(LLVMValueRef function) {
  static const char mark[] = "U3AS0";
  const char *name = ir_name(function), *at = strstr(name, mark);
  if (at && strstr(name, "__spirv_"))
    ir_rename(function, format("%.*s%s", (int)(at - name), name, at + strlen(mark)));
}

static void link_libdevice(LLVMModuleRef module) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (!LLVMIsDeclaration(function) || !starts_with(ir_name(function), "__nv_")) continue;
    if (access(libdevice_file(), R_OK) != 0)
      fail("it calls a math function, and CUDA's libdevice was not found (install CUDA, or give "
           "--cuda-path, or set WHERRY_LIBDEVICE)");
    ir_link_file(module, libdevice_file());
    return;
  }
}

static void link_primitives(LLVMModuleRef module, const char *gpu) {
  list functions = ir_functions(module), own = {0};
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (!LLVMIsDeclaration(function)) list_add(&own, function);
    drop_private_space(function);
  }
  ir_link_bitcode(module, (bytes){primitives, (uintptr_t)primitives_end - (uintptr_t)primitives},
                  "primitives");
  link_libdevice(module);

  list calls = calls_to(module, "whr_ptx_architecture", NULL);
  LIST_EACH (LLVMValueRef, call, &calls)
    ir_replace(call, LLVMConstInt(word_type(), strtoul(gpu + strlen("sm_"), NULL, 10), false));
  functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    static const char *const keys[] = {"target-cpu", "target-features"};
    for (size_t i = 0; i < COUNT(keys); i++)
      LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, keys[i],
                                       (unsigned)strlen(keys[i]));
    if (LLVMIsDeclaration(function) || list_has(&own, function)) continue;
    LLVMSetLinkage(function, LLVMInternalLinkage);
    if (strstr(ir_name(function), "__spirv_"))
      ir_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  }
}

// As in SPIR-V, symbols of C linkage lose their prefix, so that other languages can define them.
static void settle_symbols(LLVMModuleRef module) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    const char *name = format("%s", ir_name(function));
    if (LLVMIsDeclaration(function) && !matches(name, EXTERNAL_PREFIX "* llvm.* vprintf"))
      fail("it does not know '%s'", demangle(name));
    if (starts_with(name, EXTERNAL_PREFIX) && !starts_with(name, EXTERNAL_PREFIX "_Z"))
      ir_rename(function, name + strlen(EXTERNAL_PREFIX));
  }
}

bytes emit_sycl_ptx(LLVMModuleRef module, const char *gpu) {
  const char *needs = state_needs(module);
  weaken_exports(module, LLVMWeakODRLinkage);
  lower_math_for_ptx(module);
  module = retarget_to_nvptx(module);

  list calls = calls_to(module, CONSTANT_READER, NULL);
  LIST_EACH (LLVMValueRef, call, &calls) lower_constant(call);
  calls = calls_to(module, "_Z18__spirv_ocl_printfPU3AS2Kcz", NULL);
  LIST_EACH (LLVMValueRef, call, &calls) lower_print(module, call);
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) adapt_parameters(module, function);
  specialize_row_widths(module);
  link_primitives(module, gpu);
  optimize_for_ptx(module, gpu);
  settle_symbols(module);
  bytes code = emit_ptx(module, gpu);
  const char *text = format("%s%.*s", needs, (int)code.size, (const char *)code.data);
  return (bytes){text, strlen(text)};
}
