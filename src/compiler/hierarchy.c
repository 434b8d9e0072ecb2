// The group's code becomes a coroutine that the leader runs, and that yields at each item scope:
//
//   for (;;) {
//     if (leader) resume the group's code, which sets `next`
//     barrier
//     if (next == 0) return
//     run item scope number `next`
//     barrier
//   }
//
// So any control flow works, and drivers see two barriers that no branch can go round.
#include "compiler/hierarchy.h"

#include "compiler/blocks.h"
#include "compiler/device.h"

static const char group_marker[] = "whr_sycl_group_scope", item_marker[] = "whr_sycl_item_scope";

typedef struct hierarchy {
  LLVMModuleRef module;
  LLVMValueRef function, marker, is_leader, barrier;
  const char *subject; ///< for messages
  list edges;          ///< a call before each item scope, and one after it
  list scopes;         ///< of `item_scope`
  size_t private_size, private_alignment;
} hierarchy;

static LLVMValueRef function_operand(LLVMValueRef call, unsigned index) {
  LLVMValueRef value = ir_base_of(LLVMGetOperand(call, index));
  if (!LLVMIsAFunction(value)) fail("the SYCL headers are not those of this wherry-c++");
  return value;
}

static void answer_scope_queries(LLVMModuleRef module) {
  list queries = calls_to(module, "whr_sycl_in_group_scope", NULL);
  LIST_EACH (LLVMValueRef, query, &queries) {
    bool in_group = calls_to(module, group_marker, ir_function_of(query)).count;
    ir_replace(query, LLVMConstInt(LLVMTypeOf(query), in_group, false));
  }
}

bool is_in_item_scope(const list *scopes, LLVMValueRef instruction) {
  LIST_EACH (const item_scope *, scope, scopes) {
    if (list_has(&scope->blocks, LLVMGetInstructionParent(instruction))) return true;
  }
  return false;
}

// Gives the block that holds `marker` and a branch, and no more.
static LLVMBasicBlockRef isolate(LLVMValueRef marker) {
  split_before(marker);
  return split_before(LLVMGetNextInstruction(marker));
}

static void find_blocks(item_scope *scope) {
  scope->blocks = (list){0};
  list_add(&scope->blocks, scope->first);
  LIST_EACH (LLVMBasicBlockRef, block, &scope->blocks) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; block != scope->last && i < LLVMGetNumSuccessors(end); i++)
      if (!list_has(&scope->blocks, LLVMGetSuccessor(end, i)))
        list_add(&scope->blocks, LLVMGetSuccessor(end, i));
  }
}

// A call that no pass can move marks each end of a scope.
static void call_item_scopes(hierarchy *work) {
  LLVMValueRef edge = LLVMGetNamedFunction(work->module, "whr.edge");
  if (!edge)
    edge = LLVMAddFunction(work->module, "whr.edge", LLVMGlobalGetValueType(work->barrier));
  list calls = calls_to(work->module, item_marker, work->function);
  LIST_EACH (LLVMValueRef, call, &calls) {
    LLVMValueRef closure = LLVMGetOperand(call, 1);
    LLVMBuilderRef builder = ir_before(call);
    list_add(&work->edges, build_call(builder, edge, NULL));
    build_call(builder, function_operand(call, 0), &closure);
    list_add(&work->edges, build_call(builder, edge, NULL));
    LLVMInstructionEraseFromParent(call);
  }
}

static void find_item_scopes(hierarchy *work) {
  erase_lifetimes(work->function);
  for (size_t i = 0; i < work->edges.count; i += 2) {
    item_scope *scope = allocate(1, sizeof *scope);
    scope->first = isolate(work->edges.items[i]);
    scope->last = isolate(work->edges.items[i + 1]);
    list_add(&work->scopes, scope);
  }
  LIST_EACH (item_scope *, scope, &work->scopes) find_blocks(scope);
}

// Gives each private_memory its offset, and adds up their size.
static void lay_out_private(hierarchy *work) {
  list calls = calls_to(work->module, "whr_sycl_reserve_private", work->function);
  LIST_EACH (LLVMValueRef, call, &calls) {
    size_t own = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1));
    size_t offset = (work->private_size + own - 1) / own * own;
    work->private_size = offset + LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
    if (own > work->private_alignment) work->private_alignment = own;
    ir_replace(call, LLVMConstInt(LLVMTypeOf(call), offset, false));
  }
}

static void supply_private(const hierarchy *work) {
  list calls = calls_to(work->module, "whr_sycl_private_base", work->function);
  if (!calls.count) return;
  size_t size = work->private_size ? work->private_size : 1;
  LLVMValueRef base =
      LLVMBuildAlloca(ir_before(ir_first_instruction(work->function)),
                      LLVMArrayType2(LLVMInt8TypeInContext(ir_context()), size), "");
  LLVMSetAlignment(base, (unsigned)work->private_alignment);
  LIST_EACH (LLVMValueRef, call, &calls)
    ir_replace(call, LLVMBuildPointerCast(ir_before(call), base, LLVMTypeOf(call), ""));
}

static void check_scopes(const hierarchy *work) {
  if (calls_to(work->module, item_marker, work->function).count)
    fail("%s calls parallel_for_work_item, or makes a private_memory, within "
         "parallel_for_work_item",
         work->subject);
  list instructions = ir_instructions(work->function);
  LIST_EACH (LLVMValueRef, each, &instructions) {
    if (is_collective(each) && !is_in_item_scope(&work->scopes, each))
      fail("%s calls a group function or algorithm in the scope of parallel_for_work_group, which "
           "runs once for the whole group",
           work->subject);
  }
}

// Has the leader hand over, through local memory, each value that an item scope takes from the
// group's code. Values that outlive their block are in the `slots` by now.
static void broadcast(const hierarchy *work, const list *slots) {
  LLVMContextRef context = ir_context();
  LIST_EACH (LLVMValueRef, slot, slots) {
    list users = ir_users(slot), readers = {0};
    bool from_group = false;
    LIST_EACH (LLVMValueRef, user, &users) {
      if (LLVMIsAStoreInst(user)) from_group |= !is_in_item_scope(&work->scopes, user);
      LIST_EACH (item_scope *, scope, &work->scopes) {
        if (list_has(&scope->blocks, LLVMGetInstructionParent(user)) && !list_has(&readers, scope))
          list_add(&readers, scope);
      }
    }
    if (!from_group || !readers.count) continue;

    LLVMTypeRef type = LLVMGetAllocatedType(slot), stored = type;
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) stored = LLVMInt64TypeInContext(context);
    LLVMValueRef local =
        add_local(work->function, stored,
                  LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(work->module), stored));
    LIST_EACH (item_scope *, scope, &readers) {
      LLVMValueRef entry = ir_users(LLVMBasicBlockAsValue(scope->first)).items[0];
      LLVMBuilderRef builder = ir_before(entry);
      LLVMValueRef value = LLVMBuildLoad2(builder, type, slot, "");
      LLVMBuildStore(builder, LLVMBuildZExtOrBitCast(builder, value, stored, ""), local);
      builder = ir_before(LLVMGetBasicBlockTerminator(scope->first));
      value = LLVMBuildLoad2(builder, stored, local, "");
      LLVMBuildStore(builder, LLVMBuildTruncOrBitCast(builder, value, type, ""), slot);
    }
  }
}

// Gives the new variables.
static list demote_values(hierarchy *work) {
  list before = ir_instructions(work->function), kept = {0}, slots = {0};
  LIST_EACH (LLVMValueRef, each, &before) {
    if (LLVMIsAAllocaInst(each)) list_add(&kept, each);
  }
  run_on_function(work->function, "reg2mem");
  LIST_EACH (item_scope *, scope, &work->scopes) find_blocks(scope);
  list after = ir_instructions(work->function);
  LIST_EACH (LLVMValueRef, each, &after) {
    if (LLVMIsAAllocaInst(each) && !list_has(&kept, each)) list_add(&slots, each);
  }
  return slots;
}

static LLVMBasicBlockRef add_block(const hierarchy *work) {
  return LLVMAppendBasicBlockInContext(ir_context(), work->function, "");
}

static void yield(LLVMBasicBlockRef from, size_t scope, LLVMValueRef next, LLVMBasicBlockRef meet) {
  LLVMBuilderRef builder = reopen(from);
  LLVMBuildStore(builder, ir_int32(scope), next);
  LLVMBuildBr(builder, meet);
}

static void build_loop(const hierarchy *work) {
  LLVMTypeRef word = LLVMInt32TypeInContext(ir_context());
  LLVMValueRef next = add_local(work->function, word, sizeof(uint32_t));
  list instructions = ir_instructions(work->function);
  LLVMBasicBlockRef start = LLVMGetEntryBasicBlock(work->function);
  LLVMBasicBlockRef entry = LLVMInsertBasicBlockInContext(ir_context(), start, "");
  LLVMBasicBlockRef top = add_block(work), resume = add_block(work), meet = add_block(work),
                    choose = add_block(work), again = add_block(work), done = add_block(work);
  LIST_EACH (LLVMValueRef, each, &instructions) {
    if (LLVMIsAAllocaInst(each) && LLVMGetInstructionParent(each) == start) {
      LLVMInstructionRemoveFromParent(each);
      LLVMInsertIntoBuilder(reopen(entry), each);
    } else if (LLVMIsAReturnInst(each)) {
      yield(LLVMGetInstructionParent(each), 0, next, meet);
    }
  }
  LLVMBuildBr(reopen(entry), top);

  LLVMBuilderRef builder = reopen(top);
  LLVMValueRef last = LLVMBuildPhi(builder, word, "");
  LLVMBuildCondBr(builder, build_call(builder, work->is_leader, NULL), resume, meet);
  LLVMValueRef resumption = LLVMBuildSwitch(reopen(resume), last, start, 0);
  builder = reopen(meet);
  build_call(builder, work->barrier, NULL);
  LLVMValueRef current = LLVMBuildLoad2(builder, word, next, "");
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, current, ""), done, choose);
  LLVMValueRef choice = LLVMBuildSwitch(reopen(choose), current, again, 0);
  builder = reopen(again);
  build_call(builder, work->barrier, NULL);
  LLVMBuildBr(builder, top);
  LLVMBuildRetVoid(reopen(done));
  LLVMAddIncoming(last, (LLVMValueRef[]){ir_int32(0), current}, (LLVMBasicBlockRef[]){entry, again},
                  2);

  LIST_EACH (const item_scope *, scope, &work->scopes) {
    LLVMValueRef way_in = ir_users(LLVMBasicBlockAsValue(scope->first)).items[0];
    yield(LLVMGetInstructionParent(way_in), scope_at + 1, next, meet);
    LLVMAddCase(choice, ir_int32(scope_at + 1), scope->first);
    LLVMAddCase(resumption, ir_int32(scope_at + 1),
                LLVMGetSuccessor(LLVMGetBasicBlockTerminator(scope->last), 0));
    LLVMBuildBr(reopen(scope->last), again);
  }
}

static void prepare(hierarchy *work, LLVMValueRef marker) {
  work->marker = marker;
  work->is_leader = function_operand(marker, 0);
  work->barrier = function_operand(marker, 1);
  lay_out_private(work);
  erase_lifetimes(work->function);
  list variables = group_variables(work->function);
  pin_variables(work->function, &variables);
  call_item_scopes(work);
}

// The item scopes have been inlined.
static void lower(hierarchy *work) {
  find_item_scopes(work);
  check_scopes(work);
  place_variables(work->function, &work->scopes);
  supply_private(work);
  list slots = demote_values(work);
  broadcast(work, &slots);
  build_loop(work);

  list edges = calls_to(work->module, "whr.edge", work->function);
  LIST_EACH (LLVMValueRef, edge, &edges) LLVMInstructionEraseFromParent(edge);
  LLVMInstructionEraseFromParent(work->marker);
  // To resume within a loop is to give it a second entry, which the back end cannot order.
  run_on_function(work->function, "sroa,instsimplify,simplifycfg,lower-switch,fix-irreducible");
}

void lower_hierarchies(LLVMModuleRef module, const list *kernels, const char *source) {
  answer_scope_queries(module);
  bool found = false;
  list prepared = {0};
  LIST_EACH (const kernel *, each, kernels) {
    hierarchy *work = allocate(1, sizeof *work);
    *work = (hierarchy){.module = module,
                        .function = LLVMGetNamedFunction(module, each->symbol),
                        .subject = format("%s: %s", source, each->title),
                        .private_alignment = 1};
    list markers = calls_to(module, group_marker, work->function);
    if (!markers.count && !calls_to(module, item_marker, work->function).count) continue;
    run_on_function(work->function, "sccp,instsimplify,simplifycfg");
    if (markers.count) {
      prepare(work, markers.items[0]);
      list_add(&prepared, work);
    } else if (calls_to(module, item_marker, work->function).count) {
      fail("%s calls parallel_for_work_item, but parallel_for_work_group does not launch it",
           work->subject);
    }
    found = true;
  }
  if (!found) return;
  // Once for all kernels, since the pass reads the whole module.
  ir_run(module, "always-inline");
  LIST_EACH (hierarchy *, work, &prepared) lower(work);
  inline_everything(module);
}
