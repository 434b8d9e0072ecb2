// Finds the functions that can come by a global pointer other than by deriving it from their
// parameters or the module's variables. Whatever is not known to derive one counts as making it up.
#include "image/spirv_module.h"

#include <stdlib.h>

/// Code that is not optimised keeps each pointer in a variable of its function. Loading it back
/// makes up nothing, if only whole pointers are stored there and the address goes nowhere else.
typedef struct node {
  struct node *variable; ///< for such a variable and the casts of its address: the variable
  bool exposed;          ///< of a variable: it may hold anything
  struct call *callers;  ///< of a function
} node;

typedef struct call {
  whr_spirv_def *caller;
  struct call *next;
} call;

typedef struct tracer {
  whr_spirv_module *module;
  node *nodes; ///< one for each of the module's `defs`
  call *calls;
  size_t call_count;
  whr_spirv_def **pending; ///< indirect functions whose callers have yet to be marked
  size_t pending_count;
} tracer;

static node *node_of(const tracer *t, const whr_spirv_def *def) {
  return &t->nodes[def - t->module->defs];
}

static node *variable_at(const tracer *t, uint32_t id) {
  const whr_spirv_def *def = whr_spirv_find(t->module, id);
  return def ? node_of(t, def)->variable : NULL;
}

static bool is_pointer_value(const tracer *t, uint32_t id) {
  const whr_spirv_def *def = whr_spirv_find(t->module, id);
  return def && whr_spirv_storage(t->module, def->type) != SpvStorageClassMax;
}

static bool may_be_global(const tracer *t, uint32_t type) {
  const whr_spirv_def *def = whr_spirv_find(t->module, type);
  if (def->op == SpvOpTypeVector) type = def->words[2];
  uint32_t storage = whr_spirv_storage(t->module, type);
  return storage != SpvStorageClassMax && storage != SpvStorageClassFunction &&
         storage != SpvStorageClassWorkgroup && storage != SpvStorageClassInput;
}

static void expose(const tracer *t, uint32_t id) {
  node *variable = variable_at(t, id);
  if (variable) variable->exposed = true;
}

static void find_variables(const tracer *t) {
  for (size_t i = 0; i < t->module->def_count; i++) {
    const whr_spirv_def *def = &t->module->defs[i];
    if (def->op == SpvOpVariable || def->op == WHR_OP_UNTYPED_VARIABLE) {
      if (def->words[3] != SpvStorageClassFunction) continue;
      t->nodes[i].variable = &t->nodes[i];
      t->nodes[i].exposed = whr_spirv_length(def->words) > (def->op == SpvOpVariable ? 4 : 5);
    } else if ((def->op == SpvOpBitcast || def->op == SpvOpPtrCastToGeneric) &&
               is_pointer_value(t, def->id)) {
      t->nodes[i].variable = variable_at(t, def->words[3]);
    }
  }
}

static bool is_debug_info(const tracer *t, const uint32_t *at) {
  const uint32_t *name = whr_spirv_find(t->module, at[3])->words + 2;
  static const char *const sets[] = {"NonSemantic.", "OpenCL.DebugInfo", "DebugInfo",
                                     "SPIRV.debug"};
  for (size_t set = 0; set < WHR_COUNT(sets); set++) {
    size_t i = 0;
    while (sets[set][i] && sets[set][i] == whr_spirv_char(name, i)) i++;
    if (!sets[set][i]) return true;
  }
  return false;
}

static void find_exposures(const tracer *t, const uint32_t *at) {
  uint32_t id, op = whr_spirv_op(at);
  switch (op) {
  case SpvOpLoad:
  case SpvOpLifetimeStart:
  case SpvOpLifetimeStop: return;
  case SpvOpStore:
    if (!is_pointer_value(t, at[2])) expose(t, at[1]);
    expose(t, at[2]);
    return;
  case SpvOpBitcast:
  case SpvOpPtrCastToGeneric:
    if (!variable_at(t, at[2])) expose(t, at[3]);
    return;
  case SpvOpExtInst:
    if (!is_debug_info(t, at))
      for (uint32_t i = 5; i < whr_spirv_length(at); i++) expose(t, at[i]);
    return;
  default:
    for (whr_spirv_cursor cursor = whr_spirv_operands(at); whr_spirv_next_id(&cursor, &id);)
      expose(t, id);
  }
}

static bool is_null(const tracer *t, uint32_t id) {
  const whr_spirv_def *def = whr_spirv_find(t->module, id);
  if (def && (def->op == SpvOpBitcast || def->op == SpvOpPtrCastToGeneric))
    def = whr_spirv_find(t->module, def->words[3]);
  return def && def->op == SpvOpConstantNull;
}

// Whether `op` gives a pointer to the same allocation as one of its operands, or to none.
static bool derives(const tracer *t, uint32_t op, const uint32_t *operands, uint32_t count) {
  uint32_t first_operand = count ? operands[0] : 0;
  switch (op) {
  case SpvOpAccessChain:
  case SpvOpInBoundsAccessChain:
  case SpvOpPtrAccessChain:
  case SpvOpInBoundsPtrAccessChain: return !is_null(t, first_operand); // null plus an address
  case WHR_OP_UNTYPED_ACCESS_CHAIN:
  case WHR_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN:
  case WHR_OP_UNTYPED_PTR_ACCESS_CHAIN:
  case WHR_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN: return count > 1 && !is_null(t, operands[1]);
  case SpvOpPtrCastToGeneric:
  case SpvOpGenericCastToPtr:
  case SpvOpGenericCastToPtrExplicit:
  case SpvOpCopyObject:
  case SpvOpSelect:
  case SpvOpPhi:
  case SpvOpUndef:
  // Callers and callees are judged by their own instructions.
  case SpvOpFunction:
  case SpvOpFunctionParameter:
  case SpvOpFunctionCall: return true;
  case SpvOpBitcast: return is_pointer_value(t, first_operand);
  case SpvOpLoad: {
    const node *variable = variable_at(t, first_operand);
    return variable && !variable->exposed;
  }
  default: return false;
  }
}

// Outside functions, only an operation on constants can make up a pointer.
static void judge_constant(const tracer *t, const uint32_t *at) {
  uint32_t length = whr_spirv_length(at);
  if (whr_spirv_op(at) != SpvOpSpecConstantOp || length < 5 || !may_be_global(t, at[1])) return;
  whr_spirv_def *result = whr_spirv_find(t->module, at[2]);
  result->indirect = !derives(t, at[3], at + 4, length - 4);
  for (uint32_t i = 4; i < length; i++) {
    const whr_spirv_def *operand = whr_spirv_find(t->module, at[i]);
    result->indirect |= operand && operand->indirect;
  }
}

static bool is_made_up(const tracer *t, uint32_t id) {
  const whr_spirv_def *def = whr_spirv_find(t->module, id);
  return def && (def->op == SpvOpNop || (def->op == SpvOpSpecConstantOp && def->indirect));
}

static bool makes_up_pointer(const tracer *t, const uint32_t *at) {
  uint32_t op = whr_spirv_op(at), length = whr_spirv_length(at);
  const char *form = whr_spirv_form_of(op).operands;
  if (!form || op == SpvOpEnqueueKernel) return true;
  if (*form == 't' && may_be_global(t, at[1]) && !derives(t, op, at + 3, length - 3)) return true;

  uint32_t id;
  for (whr_spirv_cursor cursor = whr_spirv_operands(at); whr_spirv_next_id(&cursor, &id);)
    if (is_made_up(t, id)) return true;
  for (uint32_t i = 5; op == SpvOpExtInst && i < length; i++)
    if (is_made_up(t, at[i])) return true;
  return false;
}

static void mark(tracer *t, whr_spirv_def *function) {
  if (function->indirect) return;
  function->indirect = true;
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): each definition is marked at most once
  t->pending[t->pending_count++] = function;
}

static void trace(tracer *t) {
  const whr_spirv_module *module = t->module;
  find_variables(t);
  bool in_code = false; // names and decorations, which expose nothing, come before all functions
  WHR_SPIRV_EACH(module, at) {
    in_code |= whr_spirv_op(at) == SpvOpFunction;
    if (in_code) find_exposures(t, at);
    judge_constant(t, at);
  }

  whr_spirv_def *function = NULL;
  WHR_SPIRV_EACH(module, at) {
    uint32_t op = whr_spirv_op(at);
    if (op == SpvOpFunction) function = whr_spirv_find(module, at[2]);
    if (!function) continue;
    if (!function->has_body || makes_up_pointer(t, at)) mark(t, function);
    if (op == SpvOpFunctionCall) {
      node *callee = node_of(t, whr_spirv_find(module, at[3]));
      t->calls[t->call_count] = (call){function, callee->callers};
      callee->callers = &t->calls[t->call_count++];
    }
    if (op == SpvOpFunctionEnd) function = NULL;
  }

  while (t->pending_count)
    for (call *c = node_of(t, t->pending[--t->pending_count])->callers; c; c = c->next)
      mark(t, c->caller);
}

whr_status whr_spirv_trace_pointers(whr_spirv_module *module) {
  size_t room = module->def_count + 1; // each call and each function defines an id
  tracer t = {.module = module,
              .nodes = calloc(room, sizeof *t.nodes),
              .calls = calloc(room, sizeof *t.calls),
              .pending = (whr_spirv_def **)calloc(room, sizeof *t.pending)};
  bool allocated = t.nodes && t.calls && t.pending;
  if (allocated) trace(&t);
  free(t.nodes);
  free(t.calls);
  free((void *)t.pending);
  return allocated ? WHR_OK : whr_fail_no_memory();
}
