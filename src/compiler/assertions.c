// assert in kernels. sycl/detail/assertion.hpp writes a failure into a report, which is one more
// argument of just those kernels that need it. No trap is used, since OpenCL has none.
#include "compiler/attributes.h"
#include "compiler/blocks.h"
#include "compiler/diagnostics.h"
#include "compiler/externals.h"

static const char failure[] = "__assert_fail", end_marker[] = "whr_sycl_assertion_failed";

// clang leaves the code after a call that cannot return in the next block, with no way in.
static void let_continue(LLVMValueRef call) {
  LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, ir_attribute_kind("noreturn"));
  LLVMBasicBlockRef block = LLVMGetInstructionParent(call), next = LLVMGetNextBasicBlock(block);
  if (next && !LLVMGetFirstUse(LLVMBasicBlockAsValue(next)) &&
      LLVMIsAUnreachableInst(LLVMGetNextInstruction(call)))
    LLVMBuildBr(reopen(block), next);
}

void open_assertions(LLVMModuleRef module) {
  LLVMValueRef function = LLVMGetNamedFunction(module, failure);
  if (!function) return;
  LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                 ir_attribute_kind("noreturn"));
  list calls = calls_to(module, failure, NULL);
  LIST_EACH (LLVMValueRef, call, &calls) let_continue(call);
}

static void copy_attributes(LLVMValueRef from, LLVMValueRef to, LLVMAttributeIndex index) {
  unsigned count = LLVMGetAttributeCountAtIndex(from, index);
  LLVMAttributeRef *all = allocate(count, sizeof(LLVMAttributeRef));
  LLVMGetAttributesAtIndex(from, index, all);
  for (unsigned i = 0; i < count; i++) LLVMAddAttributeAtIndex(to, index, all[i]);
}

static LLVMValueRef add_parameter(LLVMValueRef old, LLVMTypeRef type) {
  unsigned count = LLVMCountParams(old);
  LLVMTypeRef *types = allocate(count + 1, sizeof(LLVMTypeRef));
  LLVMGetParamTypes(LLVMGlobalGetValueType(old), types);
  types[count] = type;
  const char *name = format("%s", ir_name(old));
  ir_rename(old, "");
  LLVMValueRef fresh = LLVMAddFunction(
      LLVMGetGlobalParent(old), name,
      LLVMFunctionType(LLVMVoidTypeInContext(ir_context()), types, count + 1, false));
  LLVMSetFunctionCallConv(fresh, LLVMGetFunctionCallConv(old));
  copy_attributes(old, fresh, LLVMAttributeFunctionIndex);
  for (unsigned i = 0; i < count; i++) {
    copy_attributes(old, fresh, i + 1);
    LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(fresh, i));
  }
  size_t note_count;
  LLVMValueMetadataEntry *notes = LLVMGlobalCopyAllMetadata(old, &note_count);
  for (unsigned i = 0; i < note_count; i++)
    LLVMGlobalSetMetadata(fresh, LLVMValueMetadataEntriesGetKind(notes, i),
                          LLVMValueMetadataEntriesGetMetadata(notes, i));
  for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old));) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(fresh, block);
  }
  LLVMDeleteFunction(old);
  return fresh;
}

// An exported function may have a result.
static void return_from(LLVMBasicBlockRef block) {
  LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(LLVMGetBasicBlockParent(block)));
  if (LLVMGetTypeKind(type) == LLVMVoidTypeKind)
    LLVMBuildRetVoid(reopen(block));
  else
    LLVMBuildRet(reopen(block), LLVMConstNull(type));
}

// A work-item that left would keep its group waiting at a barrier, so there it goes on.
static void end_failures(LLVMModuleRef module, LLVMValueRef function) {
  list instructions = ir_instructions(function);
  bool may_leave = true;
  LIST_EACH (LLVMValueRef, each, &instructions) {
    may_leave &= !is_collective(each) && !calls_import(each);
    if (LLVMIsAUnreachableInst(each)) return_from(LLVMGetInstructionParent(each));
  }
  list ends = calls_to(module, end_marker, function);
  LIST_EACH (LLVMValueRef, end, &ends) {
    if (may_leave) return_from(split_before(end));
    LLVMInstructionEraseFromParent(end);
  }
}

static void answer(const list *calls, bool can_report) {
  LIST_EACH (LLVMValueRef, call, calls)
    ir_replace(call, LLVMConstInt(LLVMTypeOf(call), can_report, false));
}

void close_assertions(LLVMModuleRef module, const list *kernels) {
  static const char question[] = "whr_sycl_can_report";
  if (!LLVMGetNamedFunction(module, question)) return;
  LIST_EACH (const kernel *, each, kernels) {
    LLVMValueRef function = LLVMGetNamedFunction(module, each->symbol);
    list calls = calls_to(module, question, function);
    if (!calls.count) continue;
    end_failures(module, function);
    // Without a spelling, it is not the SYCL header that passes its arguments.
    answer(&calls, each->spelling != NULL);
    if (!each->spelling) continue;
    function = add_parameter(function, LLVMPointerTypeInContext(ir_context(), SPACE_GLOBAL));
    calls = calls_to(module, "whr_sycl_assertion_report", function);
    LIST_EACH (LLVMValueRef, call, &calls)
      ir_replace(call, LLVMBuildPointerCast(ir_before(call), LLVMGetLastParam(function),
                                            LLVMTypeOf(call), ""));
    mark_special(function);
  }
  list others = calls_to(module, question, NULL), ends = calls_to(module, end_marker, NULL);
  answer(&others, false);
  LIST_EACH (LLVMValueRef, end, &ends) LLVMInstructionEraseFromParent(end);
  ir_run(module, "function(instsimplify,simplifycfg,adce),globaldce");
}
