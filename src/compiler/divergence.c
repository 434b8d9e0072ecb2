// Finds what may differ between the work-items of a group. A value does if it comes from one that
// does; a block does if a branch on such a value decides whether, or how often, it runs.
#include "compiler/lockstep.h"

#include "base/hash.h"
#include "compiler/blocks.h"

#include <string.h>

/// An instruction, a parameter or a block.
typedef struct node {
  const void *key;
  bool varies;
  size_t index;         ///< of a block
  uint64_t *inevitable; ///< of a block: a bit for each that lies on all its ways out
  size_t visitor;       ///< of a block: 1 + the index of the last branch that led to it
  UT_hash_handle hh;
} node;

typedef struct analysis {
  node *nodes;
  list blocks, varying;
} analysis;

enum { BITS = 64 };

static node *node_of(analysis *work, const void *key) {
  node *found;
  HASH_FIND_PTR(work->nodes, &key, found);
  if (found) return found;
  found = allocate(1, sizeof *found);
  found->key = key;
  HASH_ADD_PTR(work->nodes, key, found);
  if (!found->hh.tbl) fail("out of memory");
  return found;
}

static void mark(analysis *work, LLVMValueRef value) {
  node *of = node_of(work, value);
  if (!of->varies) list_add(&work->varying, value);
  of->varies = true;
}

static list successors(LLVMBasicBlockRef block) {
  LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
  list all = {0};
  for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) list_add(&all, LLVMGetSuccessor(end, i));
  return all;
}

static bool narrow_inevitable(analysis *work, LLVMBasicBlockRef block, uint64_t *set,
                              size_t words) {
  LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
  unsigned count = LLVMGetNumSuccessors(end);
  memset(set, count ? UINT8_MAX : 0, words * sizeof *set);
  for (unsigned i = 0; i < count; i++) {
    const uint64_t *next = node_of(work, LLVMGetSuccessor(end, i))->inevitable;
    for (size_t w = 0; w < words; w++) set[w] &= next[w];
  }
  node *own = node_of(work, block);
  set[own->index / BITS] |= UINT64_C(1) << own->index % BITS;
  if (memcmp(set, own->inevitable, words * sizeof *set) == 0) return false;
  memcpy(own->inevitable, set, words * sizeof *set);
  return true;
}

static void find_post_dominators(analysis *work, LLVMValueRef function) {
  size_t words = LLVMCountBasicBlocks(function) / BITS + 1;
  for (LLVMBasicBlockRef each = LLVMGetFirstBasicBlock(function); each;
       each = LLVMGetNextBasicBlock(each)) {
    node *block = node_of(work, each);
    block->index = work->blocks.count;
    block->inevitable = allocate(words, sizeof(uint64_t));
    memset(block->inevitable, UINT8_MAX, words * sizeof(uint64_t));
    list_add(&work->blocks, each);
  }
  uint64_t *set = allocate(words, sizeof *set);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = work->blocks.count; i--;)
      changed |= narrow_inevitable(work, work->blocks.items[i], set, words);
  }
}

// Marks all that lies between the branch and the block where its ways meet, and the phis there.
// Gives whether a sub-group function lies between.
static bool spread_from_branch(analysis *work, LLVMBasicBlockRef from) {
  const node *branch = node_of(work, from);
  list reached = successors(from);
  LIST_EACH (LLVMBasicBlockRef, each, &reached) {
    node *block = node_of(work, each);
    if (block->visitor == branch->index + 1) continue;
    block->visitor = branch->index + 1;
    bool meets =
        block != branch && branch->inevitable[block->index / BITS] >> block->index % BITS & 1;
    for (LLVMValueRef at = LLVMGetFirstInstruction(each); at && (!meets || LLVMIsAPHINode(at));
         at = LLVMGetNextInstruction(at)) {
      if (is_of_sub_group(at)) return true;
      mark(work, at);
    }
    list next = meets ? (list){0} : successors(each);
    list_add_all(&reached, &next);
  }
  return false;
}

static bool is_written(LLVMValueRef address) {
  list users = ir_users(address);
  LIST_EACH (LLVMValueRef, user, &users) {
    if (LLVMIsALoadInst(user)) continue;
    if ((!LLVMIsAGetElementPtrInst(user) && !LLVMIsAAddrSpaceCastInst(user)) || is_written(user))
      return true;
  }
  return false;
}

// A load from one address gives all the same value, short of a race, unless the memory is private.
static bool varies_by_itself(LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  if (callee)
    return !matches(ir_name(callee),
                    "llvm.* *__spirv_ocl_* *__spirv_SpecConstant* "
                    "*__spirv_BuiltInWorkgroup* *__spirv_BuiltInNum* "
                    "*__spirv_BuiltInGlobalSize* *__spirv_BuiltInSubgroupMaxSize*");
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction);
  return LLVMIsAAllocaInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
         LLVMIsAAtomicCmpXchgInst(instruction);
}

bool sub_groups_may_part(LLVMValueRef function) {
  list instructions = ir_instructions(function);
  bool any = false;
  LIST_EACH (LLVMValueRef, each, &instructions) any |= is_of_sub_group(each);
  if (!any) return false;

  analysis work = {0};
  find_post_dominators(&work, function);
  LIST_EACH (LLVMValueRef, each, &instructions) {
    if (varies_by_itself(each)) mark(&work, each);
  }
  for (LLVMValueRef each = LLVMGetFirstParam(function); each; each = LLVMGetNextParam(each)) {
    LLVMTypeRef type = LLVMTypeOf(each);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
        LLVMGetPointerAddressSpace(type) == SPACE_PRIVATE && is_written(each))
      mark(&work, each);
  }
  LIST_EACH (LLVMValueRef, value, &work.varying) {
    if (LLVMIsATerminatorInst(value) && LLVMGetNumSuccessors(value) > 1 &&
        spread_from_branch(&work, LLVMGetInstructionParent(value)))
      return true;
    list users = ir_users(value);
    LIST_EACH (LLVMValueRef, user, &users) mark(&work, user);
  }
  return false;
}
