// Bit-fields and small structs give integers of any width. Each operation on one is redone in 64
// bits between an extension and a truncation, and then those cancel out.
#include "compiler/device.h"

static unsigned odd_width(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  unsigned width = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 1;
  return width < 64 && width != 1 && width != 8 && width != 16 && width != 32 ? width : 0;
}

static LLVMTypeRef wide_type(void) { return LLVMInt64TypeInContext(ir_context()); }

static LLVMValueRef extend(LLVMBuilderRef builder, LLVMValueRef value, bool with_sign) {
  LLVMValueRef wide = LLVMBuildZExtOrBitCast(builder, value, wide_type(), "");
  if (!with_sign) return wide;
  LLVMValueRef spare = ir_int64(64 - LLVMGetIntTypeWidth(LLVMTypeOf(value)));
  return LLVMBuildAShr(builder, LLVMBuildShl(builder, wide, spare, ""), spare, "");
}

static LLVMValueRef operand(LLVMValueRef instruction, unsigned index, bool with_sign) {
  return extend(ir_before(instruction), LLVMGetOperand(instruction, index), with_sign);
}

static LLVMValueRef byte_at(LLVMBuilderRef builder, LLVMValueRef pointer, unsigned bit) {
  LLVMValueRef index = ir_int64(bit / 8);
  return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(ir_context()), pointer, &index, 1, "");
}

static LLVMValueRef load_bytes(LLVMValueRef load) {
  LLVMBuilderRef builder = ir_before(load);
  LLVMValueRef whole = ir_int64(0);
  for (unsigned bit = 0; bit < odd_width(load); bit += 8) {
    LLVMValueRef byte = LLVMBuildLoad2(builder, LLVMInt8TypeInContext(ir_context()),
                                       byte_at(builder, LLVMGetOperand(load, 0), bit), "");
    LLVMSetVolatile(byte, LLVMGetVolatile(load));
    LLVMValueRef placed = LLVMBuildShl(builder, extend(builder, byte, false), ir_int64(bit), "");
    whole = LLVMBuildOr(builder, whole, placed, "");
  }
  return whole;
}

static void store_bytes(LLVMValueRef store) {
  LLVMValueRef whole = operand(store, 0, false);
  LLVMBuilderRef builder = ir_before(store);
  for (unsigned bit = 0; bit < odd_width(LLVMGetOperand(store, 0)); bit += 8) {
    LLVMValueRef byte = LLVMBuildTrunc(builder, LLVMBuildLShr(builder, whole, ir_int64(bit), ""),
                                       LLVMInt8TypeInContext(ir_context()), "");
    LLVMSetVolatile(LLVMBuildStore(builder, byte, byte_at(builder, LLVMGetOperand(store, 1), bit)),
                    LLVMGetVolatile(store));
  }
  LLVMInstructionEraseFromParent(store);
}

static void widen_phi(LLVMValueRef phi) {
  LLVMValueRef wide = LLVMBuildPhi(ir_before(phi), wide_type(), ""), after = phi;
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
    unsigned first = 0;
    while (LLVMGetIncomingBlock(phi, first) != from) first++;
    LLVMValueRef value = first < i ? LLVMGetIncomingValue(wide, first)
                                   : extend(ir_before(LLVMGetBasicBlockTerminator(from)),
                                            LLVMGetIncomingValue(phi, i), false);
    LLVMAddIncoming(wide, &value, &from, 1);
  }
  while (LLVMIsAPHINode(after)) after = LLVMGetNextInstruction(after);
  ir_replace(phi, LLVMBuildTrunc(ir_before(after), wide, LLVMTypeOf(phi), ""));
}

static void widen_switch(LLVMValueRef old) {
  LLVMValueRef selector = operand(old, 0, false);
  LLVMBuilderRef builder = ir_before(old);
  LLVMValueRef fresh = LLVMBuildSwitch(builder, selector, LLVMGetSwitchDefaultDest(old), 0);
  for (unsigned i = 1; i < LLVMGetNumSuccessors(old); i++)
    LLVMAddCase(fresh, extend(builder, LLVMGetSwitchCaseValue(old, i), false),
                LLVMGetSuccessor(old, i));
  LLVMInstructionEraseFromParent(old);
}

// The instruction's value, in 64 bits if it is an integer. NULL to leave it as it is.
static LLVMValueRef redo(LLVMValueRef old) {
  LLVMBuilderRef builder = ir_before(old);
  LLVMOpcode code = LLVMGetInstructionOpcode(old);
  bool with_sign = code == LLVMSDiv || code == LLVMSRem || code == LLVMAShr || code == LLVMSExt ||
                   code == LLVMSIToFP;
  if (code == LLVMICmp) with_sign = LLVMGetICmpPredicate(old) >= LLVMIntSGT;
  if (code == LLVMICmp || LLVMIsABinaryOperator(old)) {
    LLVMValueRef left = operand(old, 0, with_sign), right = operand(old, 1, with_sign);
    return code == LLVMICmp ? LLVMBuildICmp(builder, LLVMGetICmpPredicate(old), left, right, "")
                            : LLVMBuildBinOp(builder, code, left, right, "");
  }
  switch (code) {
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
    if (LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(old, 0))) > 64) return NULL;
    return operand(old, 0, with_sign);
  case LLVMSIToFP:
  case LLVMUIToFP:
    return LLVMBuildCast(builder, code, operand(old, 0, with_sign), LLVMTypeOf(old), "");
  case LLVMFPToSI:
  case LLVMFPToUI: return LLVMBuildCast(builder, code, LLVMGetOperand(old, 0), wide_type(), "");
  case LLVMSelect: {
    LLVMValueRef yes = operand(old, 1, false), no = operand(old, 2, false);
    return LLVMBuildSelect(builder, LLVMGetOperand(old, 0), yes, no, "");
  }
  case LLVMLoad: return load_bytes(old);
  default: return NULL;
  }
}

static bool is_odd(LLVMValueRef instruction) {
  return odd_width(instruction) ||
         (LLVMGetNumOperands(instruction) && odd_width(LLVMGetOperand(instruction, 0)));
}

static void widen(LLVMValueRef old) {
  if (LLVMIsAPHINode(old)) {
    widen_phi(old);
  } else if (LLVMIsASwitchInst(old)) {
    widen_switch(old);
  } else if (LLVMIsAStoreInst(old)) {
    store_bytes(old);
  } else {
    LLVMValueRef value = redo(old);
    if (!value) return;
    if (LLVMTypeOf(value) != LLVMTypeOf(old))
      value = LLVMBuildIntCast2(ir_before(old), value, LLVMTypeOf(old), false, "");
    ir_replace(old, value);
  }
}

void widen_integers(LLVMValueRef function) {
  list instructions = ir_instructions(function);
  LIST_EACH (LLVMValueRef, old, &instructions) {
    if (is_odd(old)) widen(old);
  }
  instructions = ir_instructions(function);
  LIST_EACH (LLVMValueRef, extension, &instructions) {
    LLVMValueRef narrow = LLVMIsAZExtInst(extension) ? LLVMGetOperand(extension, 0) : NULL;
    if (!narrow || !odd_width(narrow) || !LLVMIsATruncInst(narrow)) continue;
    LLVMValueRef wide = LLVMGetOperand(narrow, 0), mask = ir_int64((1ULL << odd_width(narrow)) - 1);
    if (LLVMTypeOf(wide) == wide_type())
      ir_replace(extension, LLVMBuildAnd(ir_before(extension), wide, mask, ""));
  }
}
