// A CPU's driver vectorises across work-items. It must see that neighbours reach neighbouring
// addresses, and it drops a test such as `i < n` only if that is plainly about the id.
#include "compiler/blocks.h"
#include "compiler/device.h"

#include "base/hash.h"

/// A value that follows from a narrowed id, and the same in 64 bits.
typedef struct twin {
  LLVMValueRef narrow, wide;
  UT_hash_handle hh;
} twin;

static twin *twin_of(twin *all, LLVMValueRef value) {
  twin *found;
  HASH_FIND_PTR(all, &value, found);
  return found;
}

static void add_twin(twin **all, LLVMValueRef narrow, LLVMValueRef wide) {
  twin *added = allocate(1, sizeof *added);
  *added = (twin){.narrow = narrow, .wide = wide};
  HASH_ADD_PTR(*all, narrow, added);
  if (!added->hh.tbl) fail("out of memory");
}

static LLVMTypeRef wide_type(void) { return LLVMInt64TypeInContext(ir_context()); }

static bool is_word(LLVMValueRef value) {
  return LLVMTypeOf(value) == LLVMInt32TypeInContext(ir_context());
}

static bool is_same_for_all(LLVMValueRef value, unsigned depth) {
  if (!LLVMIsAInstruction(value)) return true;
  if (!depth || LLVMIsAPHINode(value) || LLVMIsAAllocaInst(value) || LLVMIsACallInst(value))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (!is_same_for_all(LLVMGetOperand(value, i), depth - 1)) return false;
  return true;
}

// `id + offset < n` becomes `id < n - offset`, with a sign. No id reaches 2^63.
static void move_offset_to_bound(LLVMValueRef test, LLVMValueRef shift) {
  enum { DEPTH = 8, TO_SIGNED = LLVMIntSGT - LLVMIntUGT };
  LLVMIntPredicate relation = LLVMGetICmpPredicate(test);
  unsigned side = LLVMGetOperand(test, 0) == shift;
  LLVMValueRef bound = LLVMGetOperand(test, side), offset = LLVMGetOperand(shift, 1);
  if (relation < LLVMIntUGT || relation > LLVMIntULE || !is_same_for_all(bound, DEPTH)) return;
  LLVMBuilderRef builder = ir_before(test);
  LLVMValueRef rest = LLVMBuildSub(builder, bound, offset, "");
  LLVMValueRef most = LLVMConstInt(wide_type(), INT64_MAX, false), sides[2];
  rest =
      LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, rest, most, ""), rest, most, "");
  sides[side] = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, bound, offset, ""),
                                LLVMConstAllOnes(wide_type()), rest, "");
  sides[!side] = LLVMGetOperand(shift, 0);
  ir_replace(test, LLVMBuildICmp(builder, relation + TO_SIGNED, sides[0], sides[1], ""));
}

// The header marks where it adds an nd_range's offset, which cannot overflow. Gives the sums.
static list lower_shifts(LLVMValueRef function) {
  list shifts = calls_to(LLVMGetGlobalParent(function), "whr_sycl_shift", function), sums = {0};
  LIST_EACH (LLVMValueRef, shift, &shifts) {
    list users = ir_users(shift);
    LIST_EACH (LLVMValueRef, user, &users) {
      if (LLVMIsAICmpInst(user) && LLVMGetOperand(user, 0) != LLVMGetOperand(user, 1))
        move_offset_to_bound(user, shift);
    }
    LLVMValueRef sum =
        LLVMBuildAdd(ir_before(shift), LLVMGetOperand(shift, 0), LLVMGetOperand(shift, 1), "");
    ir_replace(shift, sum);
    if (LLVMIsAInstruction(sum)) list_add(&sums, sum);
  }
  return sums;
}

static void narrow_before_adding(LLVMValueRef sum) {
  list users = ir_users(sum);
  LIST_EACH (LLVMValueRef, user, &users) {
    if (!LLVMIsATruncInst(user) || !is_word(user)) continue;
    LLVMBuilderRef builder = ir_before(user);
    LLVMValueRef id = LLVMBuildTrunc(builder, LLVMGetOperand(sum, 0), LLVMTypeOf(user), "");
    LLVMValueRef offset = LLVMBuildTrunc(builder, LLVMGetOperand(sum, 1), LLVMTypeOf(user), "");
    ir_replace(user, LLVMBuildAdd(builder, id, offset, ""));
  }
}

static LLVMValueRef read_beside(LLVMValueRef id, const char *name) {
  LLVMModuleRef module = LLVMGetGlobalParent(ir_callee(id));
  LLVMValueRef callee = LLVMGetNamedFunction(module, name), axis = LLVMGetOperand(id, 0);
  if (!callee) {
    callee = LLVMAddFunction(module, name, LLVMGetCalledFunctionType(id));
    LLVMSetFunctionCallConv(callee, LLVMSPIRFUNCCallConv);
    ir_add_attribute(callee, LLVMAttributeFunctionIndex, "memory", 0);
    ir_add_attribute(callee, LLVMAttributeFunctionIndex, "nounwind", 0);
    ir_add_attribute(callee, LLVMAttributeFunctionIndex, "willreturn", 0);
  }
  return build_call(ir_before(id), callee, &axis);
}

static LLVMValueRef first_in_group(LLVMValueRef id) {
  LLVMValueRef group = read_beside(id, "_Z26__spirv_BuiltInWorkgroupIdi");
  LLVMValueRef size = read_beside(id, "_Z28__spirv_BuiltInWorkgroupSizei");
  LLVMValueRef offset = read_beside(id, "_Z27__spirv_BuiltInGlobalOffseti");
  LLVMBuilderRef builder = ir_before(id);
  return LLVMBuildAdd(builder, LLVMBuildMul(builder, group, size, ""), offset, "");
}

typedef struct search {
  twin *all;
  list seen;
  const list *shifts;
} search;

// `sum`, changed as narrowing and extending change `first`.
static void add_root(search *work, LLVMValueRef narrow, LLVMValueRef sum, LLVMValueRef first) {
  LLVMBuilderRef builder = ir_before(narrow);
  LLVMValueRef cut = LLVMBuildTrunc(builder, first, LLVMInt32TypeInContext(ir_context()), "");
  LLVMValueRef again = LLVMBuildIntCast2(builder, cut, wide_type(), is_word(narrow), "");
  LLVMValueRef wide = LLVMBuildAdd(builder, sum, LLVMBuildSub(builder, again, first, ""), "");
  list_add(&work->seen, wide);
  add_twin(&work->all, narrow, wide);
}

// `sum` is an id plus or minus other values, and `first` the same for the group's first id.
static void find_narrowings(search *work, LLVMValueRef sum, LLVMValueRef first) {
  list users = ir_users(sum);
  LIST_EACH (LLVMValueRef, user, &users) {
    if (list_has(&work->seen, user)) continue;
    list_add(&work->seen, user);
    LLVMOpcode code = LLVMGetInstructionOpcode(user);
    bool left = LLVMGetOperand(user, 0) == sum;
    if (code == LLVMAdd || (code == LLVMSub && left)) {
      LLVMValueRef next =
          LLVMBuildBinOp(ir_before(user), code, first, LLVMGetOperand(user, left), "");
      list_add(&work->seen, next);
      find_narrowings(work, user, next);
    } else if (code == LLVMTrunc && is_word(user)) {
      add_root(work, user, sum, first);
      // An unsigned sum such as `id - 1` wraps in the very first group.
      if (!LLVMIsACallInst(sum) && !list_has(work->shifts, sum)) continue;
      list later = ir_users(user);
      LIST_EACH (LLVMValueRef, next, &later) {
        if (LLVMIsAZExtInst(next) && LLVMTypeOf(next) == wide_type())
          add_root(work, next, sum, first);
      }
    }
  }
}

// Only dimension 0 is vectorised.
static twin *narrowed_ids(LLVMValueRef function, const list *shifts) {
  static const char *const queries[] = {"_Z32__spirv_BuiltInLocalInvocationIdi",
                                        "_Z33__spirv_BuiltInGlobalInvocationIdi"};
  search work = {.shifts = shifts};
  for (size_t global = 0; global < COUNT(queries); global++) {
    list ids = calls_to(LLVMGetGlobalParent(function), queries[global], function);
    LIST_EACH (LLVMValueRef, id, &ids) {
      if (LLVMIsNull(LLVMGetOperand(id, 0)))
        find_narrowings(&work, id, global ? first_in_group(id) : LLVMConstNull(wide_type()));
    }
  }
  return work.all;
}

// Whether it gives the same from operands that are extended by their sign.
static bool can_be_wide(LLVMValueRef instruction) {
  bool word = is_word(instruction);
  if (!word && LLVMTypeOf(instruction) != wide_type()) return false;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMAdd:
  case LLVMSub:
  case LLVMMul: return !word || LLVMGetNSW(instruction);
  case LLVMPHI:
  case LLVMSExt: return true;
  default: return false;
  }
}

// The operands come later, since those of a phi may have no twins yet. An extension adds zero.
static LLVMValueRef blank_twin(LLVMValueRef narrow) {
  LLVMBuilderRef builder = ir_before(narrow);
  if (LLVMIsAPHINode(narrow)) return LLVMBuildPhi(builder, wide_type(), "");
  LLVMOpcode code = LLVMIsASExtInst(narrow) ? LLVMAdd : LLVMGetInstructionOpcode(narrow);
  LLVMValueRef blank = LLVMBuildFreeze(builder, LLVMGetPoison(wide_type()), "");
  return LLVMBuildBinOp(builder, code, blank, LLVMConstNull(wide_type()), "");
}

static LLVMValueRef wide_value(twin *all, LLVMValueRef value, LLVMValueRef before) {
  const twin *known = twin_of(all, value);
  return known ? known->wide : LLVMBuildIntCast2(ir_before(before), value, wide_type(), true, "");
}

static void fill_twin(twin *all, const twin *each) {
  for (int i = 0; i < LLVMGetNumOperands(each->narrow); i++) {
    LLVMValueRef operand = LLVMGetOperand(each->narrow, i);
    if (!LLVMIsAPHINode(each->narrow)) {
      LLVMSetOperand(each->wide, i, wide_value(all, operand, each->wide));
      continue;
    }
    // A block that is listed twice must give one value.
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(each->narrow, i);
    int earlier = 0;
    while (LLVMGetIncomingBlock(each->narrow, earlier) != from) earlier++;
    LLVMValueRef value = earlier < i ? LLVMGetIncomingValue(each->wide, earlier)
                                     : wide_value(all, operand, LLVMGetBasicBlockTerminator(from));
    LLVMAddIncoming(each->wide, &value, &from, 1);
  }
}

// In `int i = id; a[i]` the narrowing might wrap between two neighbours. So addresses are worked
// out in 64 bits, with what it does to the group's first work-item. That differs only in a group
// in which it does wrap. All other uses keep the narrow value.
static void widen_addresses(LLVMValueRef function, const list *shifts) {
  twin *all = narrowed_ids(function, shifts);
  list addresses = {0};
  for (const twin *each = all; each; each = each->hh.next) {
    list users = ir_users(each->narrow);
    LIST_EACH (LLVMValueRef, user, &users) {
      if (LLVMIsAGetElementPtrInst(user))
        list_add(&addresses, user);
      else if (can_be_wide(user) && !twin_of(all, user))
        add_twin(&all, user, blank_twin(user));
    }
  }
  for (const twin *each = all; each; each = each->hh.next)
    if (can_be_wide(each->narrow)) fill_twin(all, each);
  LIST_EACH (LLVMValueRef, address, &addresses) {
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
      const twin *index = twin_of(all, LLVMGetOperand(address, i));
      if (index) LLVMSetOperand(address, i, index->wide);
    }
  }
}

void simplify_indices(LLVMValueRef function, bool ids_may_wrap) {
  list sums = lower_shifts(function);
  if (!ids_may_wrap) {
    widen_addresses(function, &sums);
    LIST_EACH (LLVMValueRef, sum, &sums) narrow_before_adding(sum);
  }
  run_on_function(function, "instsimplify,adce,early-cse");
}
