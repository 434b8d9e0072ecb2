// Each work-item becomes a coroutine that yields at every barrier and group function:
//
//   do {
//     if (waits_for == ready) resume, which sets the operands and `waits_for`
//     barrier
//     call each function that the kernel has, once
//     ready = the group's least `waits_for`
//   } while (ready != NOTHING)
//
// So every work-item makes every call, and those that were not waiting for it ignore the result.
#include "compiler/lockstep.h"

#include "compiler/blocks.h"
#include "compiler/constants.h"

#include <spirv/unified1/spirv.h>
#include <wherry/image.h>

/// What a work-item waits for. Its sub-group is always there, and its work-group once none of the
/// others can go on.
enum { SUB_GROUP, WORK_GROUP, NOTHING };

enum { MOST_OPERANDS = 3 };

/// One call, which stands for all those of its kind.
typedef struct exchange {
  LLVMValueRef callee, result;
  LLVMValueRef operands[MOST_OPERANDS]; ///< each a constant or a variable
} exchange;

typedef struct coroutine {
  LLVMValueRef function, waits_for, place, resumption;
  LLVMBasicBlockRef entry, meet;
  list exchanges;
} coroutine;

static LLVMValueRef add_function(LLVMModuleRef module, const char *name, LLVMTypeRef type) {
  LLVMValueRef function = LLVMAddFunction(module, name, type);
  LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
  ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
  return function;
}

static LLVMValueRef add_variable(const coroutine *work, LLVMTypeRef type) {
  LLVMBuilderRef builder = ir_before(LLVMGetBasicBlockTerminator(work->entry));
  LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
  LLVMBuildStore(builder, LLVMConstNull(type), variable);
  return variable;
}

static LLVMValueRef load(LLVMBuilderRef builder, LLVMValueRef variable) {
  return LLVMBuildLoad2(builder, LLVMGetAllocatedType(variable), variable, "");
}

// The scope and the part of a group operation must stay constants.
static unsigned count_constants(LLVMValueRef callee) {
  return matches(ir_name(callee), "*__spirv_Group*") ? LLVMCountParams(callee) - 1 : 0;
}

static const exchange *exchange_for(coroutine *work, LLVMValueRef call) {
  LLVMValueRef callee = ir_callee(call);
  unsigned constants = count_constants(callee);
  LIST_EACH (const exchange *, each, &work->exchanges) {
    bool same = each->callee == callee;
    for (unsigned i = 0; same && i < constants; i++)
      same = each->operands[i] == LLVMGetOperand(call, i);
    if (same) return each;
  }
  if (LLVMCountParams(callee) > MOST_OPERANDS)
    fail("the SYCL headers are not those of this wherry-c++");
  exchange *added = allocate(1, sizeof *added);
  *added = (exchange){.callee = callee, .result = add_variable(work, LLVMTypeOf(call))};
  for (unsigned i = 0; i < LLVMCountParams(callee); i++) {
    LLVMValueRef operand = LLVMGetOperand(call, i);
    added->operands[i] = i < constants ? operand : add_variable(work, LLVMTypeOf(operand));
  }
  list_add(&work->exchanges, added);
  return added;
}

static void yield(const coroutine *work, LLVMBasicBlockRef from, size_t waits_for, size_t place) {
  LLVMBuilderRef builder = reopen(from);
  LLVMBuildStore(builder, ir_int32(waits_for), work->waits_for);
  LLVMBuildStore(builder, ir_int32(place), work->place);
  LLVMBuildBr(builder, work->meet);
}

static void yield_at(coroutine *work, LLVMValueRef call, size_t place) {
  size_t waits_for = is_of_sub_group(call) ? SUB_GROUP : WORK_GROUP;
  const exchange *shared = LLVMGetFirstUse(call) ? exchange_for(work, call) : NULL;
  for (unsigned i = 0; shared && i < LLVMCountParams(shared->callee); i++)
    if (LLVMIsAAllocaInst(shared->operands[i]))
      LLVMBuildStore(ir_before(call), LLVMGetOperand(call, i), shared->operands[i]);
  yield(work, split_before(call), waits_for, place);
  LLVMAddCase(work->resumption, ir_int32(place), LLVMGetInstructionParent(call));
  if (shared)
    ir_replace(call, load(ir_before(call), shared->result));
  else
    LLVMInstructionEraseFromParent(call);
}

// Every parameter is a word.
static LLVMValueRef call_driver(const coroutine *work, LLVMBuilderRef builder, const char *name,
                                LLVMTypeRef result, unsigned count, LLVMValueRef *args) {
  LLVMModuleRef module = LLVMGetGlobalParent(work->function);
  LLVMValueRef callee = LLVMGetNamedFunction(module, name);
  if (!callee) {
    LLVMTypeRef word = LLVMTypeOf(args[0]), params[] = {word, word, word};
    callee = add_function(module, name, LLVMFunctionType(result, params, count, false));
  }
  return build_call(builder, callee, args);
}

// Gives the least that a work-item of the group waits for.
static LLVMValueRef build_meeting(const coroutine *work, LLVMBuilderRef builder) {
  LLVMValueRef group = ir_int32(SpvScopeWorkgroup);
  LLVMValueRef order =
      ir_int32(SpvMemorySemanticsSequentiallyConsistentMask |
               SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsCrossWorkgroupMemoryMask);
  call_driver(work, builder, "_Z22__spirv_ControlBarrieriii", LLVMVoidTypeInContext(ir_context()),
              3, (LLVMValueRef[]){group, ir_int32(SpvScopeDevice), order});
  LIST_EACH (const exchange *, each, &work->exchanges) {
    LLVMValueRef args[MOST_OPERANDS];
    for (unsigned i = 0; i < LLVMCountParams(each->callee); i++) {
      LLVMValueRef operand = each->operands[i];
      args[i] = LLVMIsAAllocaInst(operand) ? load(builder, operand) : operand;
    }
    LLVMBuildStore(builder, build_call(builder, each->callee, args), each->result);
  }
  return call_driver(
      work, builder, "_Z17__spirv_GroupUMiniij", LLVMTypeOf(group), 3,
      (LLVMValueRef[]){group, ir_int32(SpvGroupOperationReduce), load(builder, work->waits_for)});
}

static void build_loop(coroutine *work) {
  LLVMContextRef context = ir_context();
  LLVMTypeRef word = LLVMInt32TypeInContext(context);
  list instructions = ir_instructions(work->function);
  LLVMBasicBlockRef start = LLVMGetEntryBasicBlock(work->function);
  LLVMBasicBlockRef top = LLVMInsertBasicBlockInContext(context, start, "");
  LLVMBasicBlockRef resume = LLVMInsertBasicBlockInContext(context, start, "");
  work->entry = LLVMInsertBasicBlockInContext(context, top, "");
  work->meet = LLVMAppendBasicBlockInContext(context, work->function, "");
  LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(context, work->function, "");
  LLVMBuildBr(reopen(work->entry), top);
  LLVMValueRef ready = add_variable(work, word);
  work->waits_for = add_variable(work, word);
  work->place = add_variable(work, word);

  LLVMBuilderRef builder = reopen(top);
  LLVMValueRef own = load(builder, work->waits_for);
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, own, load(builder, ready), ""), resume,
                  work->meet);
  builder = reopen(resume);
  work->resumption = LLVMBuildSwitch(builder, load(builder, work->place), start, 0);

  LIST_EACH (LLVMValueRef, each, &instructions) {
    if (LLVMIsAAllocaInst(each)) {
      LLVMInstructionRemoveFromParent(each);
      LLVMInsertIntoBuilder(ir_before(LLVMGetFirstInstruction(work->entry)), each);
    } else if (LLVMIsAReturnInst(each)) {
      yield(work, LLVMGetInstructionParent(each), NOTHING, 0);
    } else if (is_collective(each)) {
      yield_at(work, each, each_at + 1);
    }
  }

  builder = reopen(work->meet);
  LLVMValueRef least = build_meeting(work, builder);
  LLVMBuildStore(builder, least, ready);
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, least, ir_int32(NOTHING), ""), done,
                  top);
  LLVMBuildRetVoid(reopen(done));
}

// Passes on the parameters of the function that `builder` is in.
static void build_inlined_call(LLVMBuilderRef builder, LLVMValueRef callee) {
  LLVMValueRef *params = allocate(LLVMCountParams(callee) + 1, sizeof(LLVMValueRef));
  LLVMGetParams(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)), params);
  ir_add_attribute(build_call(builder, callee, params), LLVMAttributeFunctionIndex, "alwaysinline",
                   0);
  LLVMBuildRetVoid(builder);
}

// LLVM's C API copies a function only by inlining it.
static LLVMValueRef copy_of(LLVMValueRef original) {
  LLVMModuleRef module = LLVMGetGlobalParent(original);
  LLVMValueRef copy = add_function(module, "whr.lockstep", LLVMGlobalGetValueType(original));
  build_inlined_call(reopen(LLVMAppendBasicBlockInContext(ir_context(), copy, "")), original);
  // Or each work-item would keep a closure of its own.
  unsigned by_value = ir_attribute_kind("byval");
  LLVMAttributeRef closure = LLVMGetEnumAttributeAtIndex(original, 1, by_value);
  if (closure) LLVMRemoveEnumAttributeAtIndex(original, 1, by_value);
  ir_run(module, "always-inline");
  if (closure) LLVMAddAttributeAtIndex(original, 1, closure);
  return copy;
}

void add_lockstep_body(LLVMValueRef original) {
  coroutine work = {.function = copy_of(original)};
  erase_lifetimes(work.function);
  run_on_function(work.function, "sroa,instsimplify");
  derive_addresses_anew(work.function);
  list instructions = ir_instructions(work.function);
  LIST_EACH (LLVMValueRef, each, &instructions) {
    if (is_collective(each)) split_before(each);
  }
  run_on_function(work.function, "reg2mem");
  build_loop(&work);
  run_on_function(work.function, "sroa,instsimplify,simplifycfg,lower-switch,fix-irreducible");

  LLVMValueRef first = ir_first_instruction(original);
  while (LLVMIsAAllocaInst(first)) first = LLVMGetNextInstruction(first);
  LLVMBasicBlockRef other = LLVMAppendBasicBlockInContext(ir_context(), original, "");
  build_inlined_call(reopen(other), work.function);
  LLVMSetLinkage(work.function, LLVMInternalLinkage);
  LLVMBuilderRef builder = reopen(split_before(first));
  LLVMValueRef args[] = {ir_int32(WHR_CONSTANT_ID_LOCKSTEP), ir_int32(0)};
  LLVMValueRef wanted =
      call_driver(&work, builder, CONSTANT_READER, LLVMTypeOf(args[0]), COUNT(args), args);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, wanted, ""), LLVMGetInstructionParent(first),
                  other);
}
