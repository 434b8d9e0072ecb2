// Finds the kernels of OpenCL C that came without a compiled sibling. Errors are the driver's job.
#include "image/source/pass.h"

#include <stdlib.h>
#include <string.h>

enum {
  MAX_PASSES = 64,
  BUDGET_RESERVE = 32 << 20 ///< left for other variants when deciding on another pass
};

typedef struct position {
  size_t index; ///< among the variant's kernels
  UT_hash_handle hh;
} position;

/// What the passes have found so far.
typedef struct findings {
  whr_variant *variant;
  position *by_name;
} findings;

// Keeps what `kernel` and another sighting of it agree on.
static whr_status weaken(whr_signature *kernel, const whr_signature *other) {
  kernel->count_unknown |= other->count_unknown || kernel->param_count != other->param_count;
  for (size_t i = 0; i < kernel->param_count || i < other->param_count; i++) {
    if (i == kernel->param_count) WHR_TRY(whr_signature_add_param(kernel, (whr_param){0}));
    whr_param *param = &kernel->params[i];
    if (i >= other->param_count || param->kind != other->params[i].kind)
      *param = (whr_param){0};
    else if (param->size != other->params[i].size)
      param->size = 0;
  }
  if (memcmp(kernel->required_local, other->required_local, sizeof other->required_local) != 0)
    memset(kernel->required_local, 0, sizeof kernel->required_local);
  if (kernel->required_sub_group != other->required_sub_group) kernel->required_sub_group = 0;
  return WHR_OK;
}

static whr_status record(findings *found, whr_token name, const whr_signature *sighting) {
  position *place;
  HASH_FIND(hh, found->by_name, name.text, name.length, place);
  if (place) return weaken(&found->variant->kernels[place->index], sighting);

  whr_signature *kernel;
  WHR_TRY(whr_variant_add_kernel(found->variant, name.text, name.length, &kernel));
  WHR_TRY(whr_signature_copy(kernel, sighting));
  place = calloc(1, sizeof *place);
  if (!place) return whr_fail_no_memory();
  place->index = found->variant->kernel_count - 1;
  HASH_ADD_KEYPTR(hh, found->by_name, kernel->name, name.length, place);
  if (place->hh.tbl) return WHR_OK;
  free(place);
  return whr_fail_no_memory();
}

static void read_attributes(whr_tokens list, whr_identifier *function) {
  for (whr_tokens arguments; list.count;) {
    whr_token name = whr_take_attribute(&list, &arguments);
    int32_t sizes[3];
    size_t count = 0;
    while (count < 3 && whr_evaluate(whr_tokens_take_until(&arguments, ","), &sizes[count]) &&
           sizes[count] > 0)
      count++;
    if (count == 3 && whr_token_is(name, "reqd_work_group_size"))
      for (size_t i = 0; i < 3; i++) function->required_local[i] = (size_t)sizes[i];
    if (count == 1 && whr_token_is(name, "intel_reqd_sub_group_size"))
      function->required_sub_group = (uint32_t)sizes[0];
  }
}

static void read_params(whr_pass *pass, whr_tokens list, whr_signature *kernel) {
  if (list.count == 1 && whr_token_is(*list.items, "void")) return;
  while (list.count && pass->status == WHR_OK) {
    whr_param param;
    // What is not understood may be a macro from an #include, and stand for any number of them.
    if (!whr_pass_read_param(pass, whr_tokens_take_until(&list, ","), &param) && pass->includes)
      kernel->count_unknown = true;
    whr_pass_check(pass,
                   whr_signature_add_param(kernel, kernel->count_unknown ? (whr_param){0} : param));
  }
}

// The head of a function. A definition has the keyword and the attributes of its prototypes too.
static void read_function(whr_pass *pass, whr_tokens head, bool is_definition, findings *found) {
  whr_token name = {0};
  whr_tokens params = {0}, list;
  bool is_kernel = false, after_void = false, settled = false;
  for (whr_tokens rest = head; rest.count;) {
    if (whr_take_attributes(&rest, &list)) continue;
    whr_token token = *whr_tokens_take(&rest, 1).items;
    is_kernel |= whr_token_is(token, WHR_KERNEL_WORDS);
    after_void |= whr_token_is(token, "void");
    if (token.kind != WHR_TOKEN_NAME || !whr_tokens_accept(&rest, "(")) continue;
    list = whr_tokens_take_until(&rest, ")");
    if (whr_token_is(token, "void") && list.count == 1 && whr_tokens_accept(&rest, "(")) {
      token = *list.items; // void (name)(...)
      list = whr_tokens_take_until(&rest, ")");
    }
    if (settled) continue;
    if (whr_token_is(whr_tokens_at(rest, 0), "(")) return; // an unknown macro makes its name
    name = token;
    params = list;
    settled = after_void && is_kernel;
  }
  whr_identifier *function = whr_pass_declare(pass, name);
  if (!function) return;
  function->is_kernel |= is_kernel;
  while (head.count) {
    if (whr_take_attributes(&head, &list))
      read_attributes(list, function);
    else
      whr_tokens_take(&head, 1);
  }
  if (!function->is_kernel || !is_definition) return;

  whr_signature kernel = {.required_sub_group = function->required_sub_group};
  memcpy(kernel.required_local, function->required_local, sizeof kernel.required_local);
  read_params(pass, params, &kernel);
  if (pass->status == WHR_OK) whr_pass_check(pass, record(found, name, &kernel));
  free(kernel.params);
}

static whr_token next(whr_pass *pass) {
  whr_token token = whr_pass_next(pass);
  for (; whr_token_is(token, "_Pragma"); token = whr_pass_next(pass)) {
    whr_pass_next(pass);
    whr_token text = whr_pass_next(pass);
    pass->packs |= !pass->in_body && !memmem(text.text, text.length, "OPENCL", 6);
    whr_pass_next(pass);
  }
  return token;
}

// Skips a function's body. If a brace is missing, the next kernel ends it, and begins `head`.
static void skip_body(whr_pass *pass, whr_tokens *head) {
  pass->in_body = true;
  whr_token previous = {.text = ""};
  for (size_t depth = 1; depth;) {
    whr_token token = next(pass);
    if (token.kind == WHR_TOKEN_END) break;
    if (whr_token_is(previous, WHR_KERNEL_WORDS) && whr_token_is(token, "void __attribute__")) {
      whr_pass_add(pass, head, previous);
      whr_pass_add(pass, head, token);
      break;
    }
    depth += whr_token_is(token, "{");
    depth -= whr_token_is(token, "}");
    previous = token;
  }
  pass->in_body = false;
}

/// Where a declaration stands, which decides what a brace opens.
typedef struct progress {
  size_t brackets, braces;
  size_t tag_words; ///< 2 after "struct", 1 after its tag too, else 0; attributes do not count
  bool has_params, has_value;
} progress;

static void step(progress *at, whr_token previous, whr_token token) {
  bool outside = !at->brackets && !at->braces;
  if (outside && whr_token_is(token, "struct union enum")) {
    at->tag_words = 2;
  } else if (outside && whr_token_is(token, "(")) {
    bool is_attribute = whr_token_is(previous, "__attribute__ __attribute");
    at->has_params |= !is_attribute;
    if (!is_attribute) at->tag_words = 0;
  } else if (outside && at->tag_words && !whr_token_is(token, "__attribute__ __attribute")) {
    at->tag_words = token.kind == WHR_TOKEN_NAME ? at->tag_words - 1 : 0;
  }
  at->has_value |= outside && whr_token_is(token, "=");
  at->brackets += whr_token_is(token, "( [");
  at->brackets -= at->brackets && whr_token_is(token, ") ]");
  at->braces += whr_token_is(token, "{");
  at->braces -= at->braces && whr_token_is(token, "}");
}

static void read_declarations(whr_pass *pass, findings *found) {
  whr_tokens head = {0};
  progress at = {0};
  for (whr_token token; (token = next(pass)).kind != WHR_TOKEN_END;) {
    whr_token previous = whr_tokens_at(head, head.count - 1);
    bool opens_body =
        whr_token_is(token, "{") && !at.braces && at.has_params && !at.has_value && !at.tag_words;
    if (opens_body || (whr_token_is(token, ";") && !at.braces)) {
      whr_pass_declare_types(pass, head);
      if (at.has_params && !at.has_value) read_function(pass, head, opens_body, found);
      head.count = 0;
      at = (progress){0};
      if (opens_body) skip_body(pass, &head);
      continue;
    }
    if (whr_token_is(previous, WHR_KERNEL_WORDS) && whr_token_is(token, "void") &&
        (at.brackets || at.braces || at.has_value)) { // what came before was never ended
      head.count = 0;
      whr_pass_add(pass, &head, previous);
      at = (progress){0};
    }
    step(&at, previous, token);
    // A table of values can be most of a source.
    if (!at.has_value || !at.braces || token.kind == WHR_TOKEN_NAME)
      whr_pass_add(pass, &head, token);
  }
  if (at.has_params && !at.has_value) read_function(pass, head, true, found); // it was cut short
  free(head.items);
}

// Moves on to the next set of answers, like a binary counter; false after the last.
static bool next_answers(whr_answers *answers) {
  while (answers->count && !answers->answers[answers->count - 1]) answers->count--;
  if (answers->count) answers->answers[answers->count - 1] = false;
  return answers->count != 0;
}

static whr_status run_passes(whr_tokens source, findings *found, whr_budget *budget) {
  whr_answers answers = {.fallback = true};
  for (size_t count = 1;; count++) {
    size_t before = budget->left;
    whr_pass pass = {.budget = budget, .answers = &answers, .source = source};
    read_declarations(&pass, found);
    whr_pass_free(&pass);
    WHR_TRY(pass.status);
    if (!answers.fallback || !next_answers(&answers)) break;
    // With too many sets, the last pass says no to everything, to find the kernels behind #else.
    if (count == MAX_PASSES || budget->left < 2 * (before - budget->left) + BUDGET_RESERVE)
      answers = (whr_answers){.incomplete = true};
  }
  for (size_t i = 0; answers.incomplete && i < found->variant->kernel_count; i++)
    WHR_TRY(weaken(&found->variant->kernels[i], &(whr_signature){.count_unknown = true}));
  return WHR_OK;
}

whr_status whr_source_read(whr_variant *variant, whr_budget *budget) {
  findings found = {.variant = variant};
  whr_tokens source = {0};
  char *prelude = whr_source_prelude(variant->options), *text = strdup(variant->code);
  whr_status status = prelude && text ? whr_tokenize(prelude, &source) : whr_fail_no_memory();
  if (status == WHR_OK) status = whr_tokenize(text, &source);
  if (status == WHR_OK) status = run_passes(source, &found, budget);

  WHR_HASH_FREE(found.by_name);
  free(source.items);
  free(text);
  free(prelude);
  return status;
}
