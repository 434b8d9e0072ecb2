// Where the variables of a hierarchical kernel's group scope live. All belong in local memory, but
// one that only the group's code writes can as well be a value, which is far cheaper to read.
#include "compiler/blocks.h"
#include "compiler/hierarchy.h"

static const char pin_name[] = "whr.pin";

// Each work-item has a closure of its own, and the group needs one for all.
static void copy_closure(LLVMValueRef function) {
  LLVMAttributeRef by_value = ir_attribute(function, 1, "byval");
  if (!by_value) return;
  LLVMAttributeRef aligned = ir_attribute(function, 1, "align");
  unsigned alignment = aligned ? (unsigned)LLVMGetEnumAttributeValue(aligned) : 1;
  LLVMTypeRef type = LLVMGetTypeAttributeValue(by_value);
  LLVMBuilderRef builder = ir_before(ir_first_instruction(function));
  LLVMValueRef closure = LLVMGetParam(function, 0), copy = LLVMBuildAlloca(builder, type, "");
  if (alignment > LLVMGetAlignment(copy)) LLVMSetAlignment(copy, alignment);
  LLVMReplaceAllUsesWith(closure, copy);
  size_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)), type);
  LLVMBuildMemCpy(builder, copy, alignment, closure, alignment,
                  LLVMConstInt(LLVMInt64TypeInContext(ir_context()), size, false));
}

list group_variables(LLVMValueRef function) {
  copy_closure(function);
  list instructions = ir_instructions(function), variables = {0};
  LIST_EACH (LLVMValueRef, instruction, &instructions) {
    if (LLVMIsAAllocaInst(instruction)) list_add(&variables, instruction);
  }
  return variables;
}

void pin_variables(LLVMValueRef function, const list *variables) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(ir_context(), SPACE_PRIVATE);
  LLVMValueRef pin = LLVMGetNamedFunction(module, pin_name);
  if (!pin)
    pin =
        LLVMAddFunction(module, pin_name,
                        LLVMFunctionType(LLVMVoidTypeInContext(ir_context()), &pointer, 1, false));
  LIST_EACH (LLVMValueRef, variable, variables)
    build_call(ir_before(LLVMGetNextInstruction(variable)), pin, &variable);
}

static bool calls(LLVMValueRef instruction, const char *patterns) {
  return ir_callee(instruction) && matches(ir_name(ir_callee(instruction)), patterns);
}

static bool derives_pointer(LLVMValueRef user) {
  return LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user);
}

// False also if the address goes where it cannot be followed.
static bool only_group_writes(LLVMValueRef pointer, const list *scopes) {
  list users = ir_users(pointer);
  LIST_EACH (LLVMValueRef, user, &users) {
    bool fine, in_group = !is_in_item_scope(scopes, user);
    if (derives_pointer(user))
      fine = only_group_writes(user, scopes);
    else if (LLVMIsAStoreInst(user))
      fine = in_group && LLVMGetOperand(user, 0) != pointer;
    else if (LLVMIsAMemIntrinsic(user))
      fine = in_group || LLVMGetOperand(user, 0) != pointer;
    else
      fine = LLVMIsALoadInst(user) || calls(user, pin_name);
    if (!fine) return false;
  }
  return true;
}

static bool is_used_by_group(LLVMValueRef pointer, const list *scopes) {
  list users = ir_users(pointer);
  LIST_EACH (LLVMValueRef, user, &users) {
    if (derives_pointer(user) ? is_used_by_group(user, scopes) : !is_in_item_scope(scopes, user))
      return true;
  }
  return false;
}

// An intrinsic's name spells the spaces of its pointers.
static void redeclare(LLVMValueRef call) {
  LLVMValueRef old = ir_callee(call), args[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                                                LLVMGetOperand(call, 2), LLVMGetOperand(call, 3)};
  LLVMTypeRef types[] = {LLVMTypeOf(args[0]), LLVMTypeOf(args[1]), LLVMTypeOf(args[2])};
  size_t count = COUNT(types);
  if (LLVMIsAMemSetInst(call)) types[1] = types[--count];
  build_call(
      ir_before(call),
      LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(old), LLVMGetIntrinsicID(old), types, count),
      args);
  LLVMInstructionEraseFromParent(call);
}

static LLVMValueRef rebuild_offset(LLVMValueRef old, LLVMValueRef base) {
  unsigned count = LLVMGetNumIndices(old);
  LLVMValueRef *indices = allocate(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++) indices[i] = LLVMGetOperand(old, i + 1);
  return LLVMBuildGEPWithNoWrapFlags(ir_before(old), LLVMGetGEPSourceElementType(old), base,
                                     indices, count, "", LLVMGEPGetNoWrapFlags(old));
}

// Replaces a private pointer by one into local memory, and erases it.
static void move_to_local(LLVMValueRef from, LLVMValueRef to) {
  for (LLVMUseRef use; (use = LLVMGetFirstUse(from));) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)) {
      move_to_local(user, rebuild_offset(user, to));
    } else if (LLVMIsAAddrSpaceCastInst(user)) {
      ir_replace(user, LLVMBuildPointerCast(ir_before(user), to, LLVMTypeOf(user), ""));
    } else if (calls(user, pin_name)) {
      LLVMInstructionEraseFromParent(user);
    } else {
      bool accesses = LLVMIsALoadInst(user) || LLVMIsAMemIntrinsic(user) ||
                      (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != from);
      // Where private pointers are generic, as in PTX, this is the way out for any other use.
      LLVMValueRef value =
          accesses ? to : LLVMBuildPointerCast(ir_before(from), to, LLVMTypeOf(from), "");
      for (int i = 0; i < LLVMGetNumOperands(user); i++)
        if (LLVMGetOperand(user, i) == from) LLVMSetOperand(user, i, value);
      if (LLVMIsAMemIntrinsic(user)) redeclare(user);
    }
  }
  LLVMInstructionEraseFromParent(from);
}

LLVMValueRef add_local(LLVMValueRef function, LLVMTypeRef type, unsigned alignment) {
  LLVMValueRef local =
      LLVMAddGlobalInAddressSpace(LLVMGetGlobalParent(function), type, "group", SPACE_LOCAL);
  LLVMSetInitializer(local, LLVMGetUndef(type));
  LLVMSetLinkage(local, LLVMInternalLinkage);
  LLVMSetAlignment(local, alignment);
  return local;
}

void place_variables(LLVMValueRef function, const list *scopes) {
  // Each round lays bare what the closures of the last one pointed to.
  for (bool freed = true; freed;) {
    run_on_function(function, "sroa<preserve-cfg>,instsimplify,dce");
    freed = false;
    list pins = calls_to(LLVMGetGlobalParent(function), pin_name, function);
    LIST_EACH (LLVMValueRef, pin, &pins) {
      if (!only_group_writes(LLVMGetOperand(pin, 0), scopes)) continue;
      LLVMInstructionEraseFromParent(pin);
      freed = true;
    }
  }
  list instructions = ir_instructions(function), shared = {0};
  LIST_EACH (LLVMValueRef, each, &instructions) {
    // One of run-time size is reported later.
    if (LLVMIsAAllocaInst(each) && LLVMIsConstant(LLVMGetOperand(each, 0)) &&
        is_used_by_group(each, scopes))
      list_add(&shared, each);
  }
  LIST_EACH (LLVMValueRef, variable, &shared) {
    LLVMTypeRef type = LLVMGetAllocatedType(variable);
    uint64_t count = LLVMConstIntGetZExtValue(LLVMGetOperand(variable, 0));
    if (count != 1) type = LLVMArrayType2(type, count);
    move_to_local(variable, add_local(function, type, LLVMGetAlignment(variable)));
  }
  list pins = calls_to(LLVMGetGlobalParent(function), pin_name, function);
  LIST_EACH (LLVMValueRef, pin, &pins) LLVMInstructionEraseFromParent(pin);
}
