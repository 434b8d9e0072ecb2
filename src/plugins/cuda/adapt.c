#include "adapt.h"

#include "image/ptx_scanner.h"

#include <stdio.h>
#include <stdlib.h>

enum { GRID_WORDS = sizeof(nv_grid) / sizeof(int32_t) };

typedef struct rewriter {
  scanner in;
  const nv_dialect *dialect;
  FILE *out;
  const char *copied; ///< the text before this has been dealt with
  scanner params;     ///< at the current kernel's parameters
  bool has_locals;
} rewriter;

static bool is_grid_register(const scanner *in) {
  return in->length == strlen("%envreg0") && starts(in, "%envreg");
}

// Of a `.ptr`.
static bool points_to(scanner in, const char *space) {
  return accept(&in, ".ptr") && is(&in, space);
}

void nv_ptx_survey(const char *code, size_t size, nv_dialect *dialect) {
  bool in_function = false;
  for (scanner in = scan(code, size); in.length; advance(&in)) {
    if (*in.token == '.' && IS_ANY(&in, ".entry", ".func")) in_function = is(&in, ".func");
    bool grid = is_grid_register(&in), pointer = is(&in, ".ptr");
    dialect->grid_in_functions |= grid && in_function;
    dialect->constant_pointers |= pointer && points_to(in, ".const");
    dialect->opencl |= grid || (pointer && points_to(in, ".shared")) ||
                       dialect->constant_pointers || is(&in, "texmode_independent");
  }
}

// What is written next goes before the current token.
static void copy_up_to_token(rewriter *r) {
  (void)fwrite(r->copied, 1, (size_t)(r->in.token - r->copied), r->out);
  r->copied = r->in.token;
}

static void insert(rewriter *r, const char *text) {
  copy_up_to_token(r);
  (void)fputs(text, r->out);
}

static void replace(rewriter *r, const char *text) {
  insert(r, text);
  r->copied = r->in.at;
  advance(&r->in);
}

// Passes the current token. A constant pointer from the host leads to global memory, and nothing
// tells a load through one from a load of a table, so the tables move there too.
static void pass(rewriter *r) {
  if (r->dialect->constant_pointers && is(&r->in, ".const"))
    replace(r, ".global");
  else
    advance(&r->in);
}

// Moves to the name of the next local parameter; false at the end of the list.
static bool next_local(scanner *in) {
  while (in->length && !is(in, ")") && !points_to(*in, ".shared")) advance(in);
  if (!is(in, ".ptr")) return false;
  while (starts(in, ".") || (in->length && is_digit(*in->token))) advance(in);
  return in->length != 0;
}

// The position among the kernel's local parameters of the one that `name` is at, or -1.
static int local_index(const rewriter *r, const scanner *name) {
  scanner in = r->params;
  for (int i = 0; next_local(&in); i++)
    if (in.length == name->length && memcmp(in.token, name->token, in.length) == 0) return i;
  return -1;
}

// "ld.param.T d, [p]" of a local parameter becomes a conversion of its address, which truncates and
// extends as the load did. False if the statement is any other.
static bool rewrite_local_load(rewriter *r) {
  scanner in = r->in;
  if (!accept(&in, "ld") || !accept(&in, ".param")) return false;
  scanner type = in;
  advance(&in);
  scanner target = in;
  advance(&in);
  if (!accept(&in, ",") || !accept(&in, "[")) return false;
  int index = local_index(r, &in);
  advance(&in);
  // An address in shared memory has 32 bits, so the parameter's upper half is right as it is.
  if (accept(&in, "+") && !accept(&in, "0")) return false;
  if (index < 0 || !is(&in, "]") || type.length < 3) return false;
  copy_up_to_token(r);
  (void)fprintf(r->out, "cvt.%c%.*s.u64 %.*s, %%whr_local%d", type.token[1] == 's' ? 's' : 'u',
                (int)type.length - 2, type.token + 2, (int)target.length, target.token, index);
  r->in = in;
  r->copied = in.token;
  replace(r, "");
  return true;
}

static bool body_has(scanner in, bool (*wanted)(const scanner *in)) {
  for (size_t depth = 1; in.length && depth; advance(&in)) {
    if (wanted(&in)) return true;
    depth += (size_t)((*in.token == '{') - (*in.token == '}'));
  }
  return false;
}

static bool is_call(const scanner *in) { return is(in, "call"); }

static void load_grid(rewriter *r, const char *space, const char *from) {
  for (int i = 0; i < GRID_WORDS; i++)
    (void)fprintf(r->out, ".reg .b32 %%whr_grid%d; ld.%s.b32 %%whr_grid%d, [%s+%d]; ", i, space, i,
                  from, 4 * i);
}

// Functions cannot reach a kernel's parameters, so one work-item leaves them a copy.
static void share_grid(rewriter *r) {
  (void)fputs(".reg .pred %whr_first; .reg .b32 %whr_id, %whr_part; mov.b32 %whr_id, %tid.x; "
              "mov.b32 %whr_part, %tid.y; or.b32 %whr_id, %whr_id, %whr_part; "
              "mov.b32 %whr_part, %tid.z; or.b32 %whr_id, %whr_id, %whr_part; "
              "setp.eq.b32 %whr_first, %whr_id, 0; ",
              r->out);
  for (int i = 0; i < GRID_WORDS; i++)
    (void)fprintf(r->out, "@%%whr_first st.shared.b32 [__whr_shared_grid+%d], %%whr_grid%d; ",
                  4 * i, i);
  (void)fputs("bar.sync 0; ", r->out);
}

// The first address is a constant, which lets the driver's compiler widen loads from it.
static void locate_locals(rewriter *r) {
  scanner in = r->params;
  for (int i = 0; next_local(&in); i++) {
    r->has_locals = true;
    (void)fprintf(r->out, ".reg .b64 %%whr_local%d; ", i);
    if (i == 0)
      (void)fputs("mov.u64 %whr_local0, __whr_local; ", r->out);
    else
      (void)fprintf(r->out,
                    "ld.param.b64 %%whr_local%d, [%.*s]; "
                    "add.u64 %%whr_local%d, %%whr_local%d, %%whr_local0; ",
                    i, (int)in.length, in.token, i, i);
  }
}

// From just after the opening brace.
static void rewrite_body(rewriter *r, bool is_kernel) {
  copy_up_to_token(r);
  r->has_locals = false;
  if (is_kernel) {
    load_grid(r, "param", "__whr_grid");
    if (r->dialect->grid_in_functions && body_has(r->in, is_call)) share_grid(r);
    locate_locals(r);
  } else if (body_has(r->in, is_grid_register)) {
    load_grid(r, "shared", "__whr_shared_grid");
  }
  for (size_t depth = 1; r->in.length && depth;) {
    depth += (size_t)((*r->in.token == '{') - (*r->in.token == '}'));
    if (is_grid_register(&r->in)) {
      char name[] = "%whr_grid0";
      name[sizeof name - 2] = r->in.at[-1];
      replace(r, name);
    } else if (!r->has_locals || !rewrite_local_load(r)) {
      pass(r);
    }
  }
}

// From just after the kernel's name. The marks on pointers go, as CUDA refuses some.
static void rewrite_params(rewriter *r) {
  char grid[64];
  (void)snprintf(grid, sizeof grid, ".param .align 4 .b8 __whr_grid[%zu]", sizeof(nv_grid));
  r->params = r->in;
  if (!accept(&r->in, "(")) {
    r->params.length = 0;
    insert(r, "(");
    insert(r, grid);
    insert(r, ") ");
    return;
  }
  bool any = !is(&r->in, ")");
  while (r->in.length && !is(&r->in, ")")) {
    if (!is(&r->in, ".ptr")) {
      advance(&r->in);
      continue;
    }
    while (starts(&r->in, ".") || (r->in.length && is_digit(*r->in.token))) replace(r, "");
  }
  if (any) insert(r, ", ");
  insert(r, grid);
}

static void rewrite_routine(rewriter *r, bool has_linkage) {
  bool is_kernel = is(&r->in, ".entry");
  // OpenCL's kernels are all visible without saying so.
  if (is_kernel && !has_linkage) insert(r, ".visible ");
  advance(&r->in);
  if (is_kernel) {
    advance(&r->in);
    rewrite_params(r);
  }
  for (bool in_pragma = false; r->in.length && !is(&r->in, "{"); advance(&r->in)) {
    if (is(&r->in, ";") && !in_pragma) return;
    if (IS_ANY(&r->in, ".pragma", ";")) in_pragma = !in_pragma;
  }
  if (accept(&r->in, "{")) rewrite_body(r, is_kernel);
}

static void rewrite_header(rewriter *r) {
  while (r->in.length && !accept(&r->in, ".address_size")) {
    if (is(&r->in, "texmode_independent"))
      replace(r, "texmode_unified");
    else
      advance(&r->in);
  }
  advance(&r->in);
  copy_up_to_token(r);
  (void)fprintf(r->out, ".extern .shared .align %d .b8 __whr_local[]; ", NV_LOCAL_ALIGNMENT);
  if (r->dialect->grid_in_functions)
    (void)fprintf(r->out, ".weak .shared .align 4 .b8 __whr_shared_grid[%zu]; ", sizeof(nv_grid));
}

char *nv_ptx_adapt(const char *code, size_t size, const nv_dialect *dialect) {
  char *text = NULL;
  size_t length;
  rewriter r = {.in = scan(code, size),
                .dialect = dialect,
                .out = open_memstream(&text, &length),
                .copied = code};
  if (!r.out) return NULL;
  rewrite_header(&r);
  for (bool has_linkage = false; r.in.length;) {
    bool is_linkage = IS_ANY(&r.in, ".visible", ".weak", ".extern");
    if (IS_ANY(&r.in, ".entry", ".func"))
      rewrite_routine(&r, has_linkage);
    else
      pass(&r);
    has_linkage = is_linkage;
  }
  copy_up_to_token(&r);
  bool failed = ferror(r.out);
  if (fclose(r.out) == 0 && !failed) return text;
  free(text);
  return NULL;
}
