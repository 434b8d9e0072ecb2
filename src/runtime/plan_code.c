// The code of a plan, as a driver gets it.
#include "image/constants.h"
#include "image/symbols.h"
#include "runtime/plan.h"

#include <stdlib.h>
#include <string.h>

typedef struct suffix {
  char text[32];
} suffix;

static suffix suffix_of(size_t member) {
  suffix made;
  (void)snprintf(made.text, sizeof made.text, "__whr%zu", member);
  return made;
}

char *whr_plan_kernel_name(const whr_plan *plan, size_t member, const char *name) {
  const whr_member *its = &plan->members[member];
  const whr_symbol *symbol =
      its->renamed ? whr_symbol_find(its->variant, name, strlen(name)) : NULL;
  bool renamed = symbol && its->renamed[symbol - its->variant->symbols];
  char *made;
  return asprintf(&made, "%s%s", name, renamed ? suffix_of(member).text : "") < 0 ? NULL : made;
}

static whr_status get_member(const whr_plan *plan, size_t index, whr_plan_code *code) {
  const whr_member *member = &plan->members[index];
  const whr_variant *variant = member->variant;
  whr_plugin_module *module = &code->modules[index];
  char **copy = &code->copies[index];
  *module = (whr_plugin_module){variant->format, variant->code, variant->size};
  if (member->bits) {
    *copy = malloc(variant->size + 1);
    if (!*copy) return whr_fail_no_memory();
    module->data = memcpy(*copy, variant->code, variant->size + 1);
    whr_slots_patch(variant, member->bits, *copy);
  }
  if (!member->renamed) return WHR_OK;
  char *renamed;
  WHR_TRY(whr_symbols_rename(variant, module->data, member->renamed, suffix_of(index).text,
                             &renamed, &module->size));
  free(*copy);
  module->data = *copy = renamed;
  return WHR_OK;
}

static whr_status merge_ptx(whr_plan_code *code) {
  whr_ptx_text *texts = calloc(code->count, sizeof *texts);
  if (!texts) return whr_fail_no_memory();
  for (size_t m = 0; m < code->count; m++)
    texts[m] = (whr_ptx_text){code->modules[m].data, code->modules[m].size};
  whr_status status =
      whr_ptx_merge(code->count, texts, &code->copies[code->count], &code->modules->size);
  free(texts);
  code->modules->data = code->copies[code->count];
  code->count = 1;
  return status;
}

whr_status whr_plan_get_code(const whr_plan *plan, bool links_ptx, whr_plan_code *out_code) {
  *out_code = (whr_plan_code){plan->count, calloc(plan->count, sizeof(whr_plugin_module)),
                              (char **)calloc(plan->count + 1, sizeof(char *))};
  if (!out_code->modules || !out_code->copies) return whr_fail_no_memory();
  for (size_t m = 0; m < plan->count; m++) WHR_TRY(get_member(plan, m, out_code));
  bool merges = plan->count > 1 && out_code->modules->format == WHR_FORMAT_PTX && !links_ptx;
  return merges ? merge_ptx(out_code) : WHR_OK;
}

void whr_plan_free_code(const whr_plan *plan, whr_plan_code *code) {
  for (size_t m = 0; code->copies && m <= plan->count; m++) free(code->copies[m]);
  free((void *)code->copies);
  free(code->modules);
}
