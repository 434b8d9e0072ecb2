#include "runtime/plan.h"

#include "base/file.h"
#include "base/list.h"
#include "image/symbols.h"
#include "image/titles.h"

#include <stdlib.h>
#include <string.h>

whr_key_member whr_key_member_of(const whr_image *image, const whr_variant *variant) {
  if (image->origin.compiled && !image->origin.unrepeatable)
    return (whr_key_member){.digest = variant->digest};
  return (whr_key_member){image->id, (uint64_t)(variant - image->fatbin.variants), variant->digest};
}

static int by_digest(const void *left, const void *right) {
  const whr_member *a = left, *b = right;
  int order = memcmp(&a->variant->digest, &b->variant->digest, sizeof(whr_digest));
  if (order) return order;
  if (a->image != b->image) return a->image->id < b->image->id ? -1 : 1;
  return a->position < b->position ? -1 : 1;
}

size_t whr_plan_find_member(const whr_plan *plan, size_t position) {
  return plan->members[position].inverse;
}

// A value that equals the code's own changes nothing, so it shares the plain program.
static whr_status specialize(whr_member *member, const whr_recipe *recipe) {
  const whr_variant *variant = member->variant;
  if (!recipe || !recipe->count || !variant->slot_count) return WHR_OK;
  member->bits = calloc(variant->slot_count, sizeof *member->bits);
  if (!member->bits) return whr_fail_no_memory();
  for (size_t s = 0; s < variant->slot_count; s++) member->bits[s] = variant->slots[s].initial;
  WHR_TRY(whr_recipe_apply(recipe, member->image, variant, member->bits));
  for (size_t s = 0; s < variant->slot_count; s++)
    if (member->bits[s] != variant->slots[s].initial) return WHR_OK;
  free(member->bits);
  member->bits = NULL;
  return WHR_OK;
}

whr_status whr_check_same_definition(whr_agreements *known, const whr_module *a,
                                     const whr_module *b, const char *name) {
  bool agree;
  WHR_TRY(whr_definitions_agree(known, a->variant, b->variant, name, &agree));
  if (agree) return WHR_OK;
  return whr_fail(WHR_ERROR_LINK,
                  "the symbol '%s' has two different definitions, in '%s' and in '%s'",
                  whr_title_of(a->variant, name), a->image->name, b->image->name);
}

typedef struct definition {
  const whr_symbol *symbol;
  whr_member *member;
} definition;

static int by_name_and_rank(const void *left, const void *right) {
  const definition *a = left, *b = right;
  int order = strcmp(a->symbol->name, b->symbol->name);
  if (!order) order = (int)a->symbol->kind - (int)b->symbol->kind;
  return order ? order : (a->member > b->member) - (a->member < b->member);
}

static whr_status have_rewritten(whr_member *member) {
  if (!member->renamed) member->renamed = calloc(member->variant->symbol_count, sizeof(bool));
  return member->renamed ? WHR_OK : whr_fail_no_memory();
}

static whr_status yield_name(whr_agreements *known, definition loser, definition winner,
                             const whr_module *modules) {
  whr_member *member = loser.member;
  if (loser.symbol->kind == WHR_SYMBOL_STRONG)
    WHR_TRY(whr_check_same_definition(known, &modules[winner.member->position],
                                      &modules[member->position], loser.symbol->name));
  WHR_TRY(have_rewritten(member));
  member->renamed[loser.symbol - member->variant->symbols] = true;
  return WHR_OK;
}

// Drivers differ in which duplicates they bear, so they are shown none: one keeps its name.
static whr_status settle_names(whr_plan *plan, const whr_module *modules) {
  size_t count = 0;
  for (size_t m = 0; m < plan->count; m++) count += plan->members[m].variant->symbol_count;
  definition *all = calloc(count + 1, sizeof *all);
  if (!all) return whr_fail_no_memory();
  count = 0;
  for (whr_member *member = plan->members; member < plan->members + plan->count; member++)
    for (size_t s = 0; s < member->variant->symbol_count; s++)
      if (member->variant->symbols[s].kind != WHR_SYMBOL_IMPORT)
        all[count++] = (definition){&member->variant->symbols[s], member};
  qsort(all, count, sizeof *all, by_name_and_rank);
  whr_agreements known = {0};
  whr_status status = WHR_OK;
  for (size_t i = 1, winner = 0; i < count && status == WHR_OK; i++) {
    if (strcmp(all[i].symbol->name, all[winner].symbol->name) == 0)
      status = yield_name(&known, all[i], all[winner], modules);
    else
      winner = i;
  }
  whr_agreements_free(&known);
  // Intel's linker drops a weak definition that the modules before it do not use.
  for (size_t i = 0; i < count && status == WHR_OK; i++)
    if (all[i].symbol->kind == WHR_SYMBOL_WEAK) status = have_rewritten(all[i].member);
  free(all);
  return status;
}

static const char *options_of(const whr_plan *plan, const whr_module *modules, size_t index) {
  const whr_module *module = &modules[plan->members[index % plan->count].position];
  if (index < plan->count) return module->variant->options;
  return module->recipe ? module->recipe->options : "";
}

// The driver takes one string for a whole program: the modules' own options, then the user's.
static whr_status gather_options(whr_plan *plan, const whr_module *modules, bool *out_added) {
  size_t size;
  FILE *out = open_memstream(&plan->options, &size);
  void *storage[4];
  whr_list distinct = WHR_LIST_IN(storage);
  whr_status status = WHR_OK;
  for (size_t i = 0; out && i < 2 * plan->count && status == WHR_OK; i++) {
    const char *options = options_of(plan, modules, i);
    bool is_new = *options;
    for (size_t j = 0; j < distinct.count && is_new; j++)
      is_new = strcmp(options, distinct.items[j]) != 0;
    if (!is_new) continue;
    (void)fprintf(out, "%s%s", distinct.count ? " " : "", options);
    *out_added |= i >= plan->count;
    status = whr_list_push(&distinct, (void *)options);
  }
  whr_list_free(&distinct);
  return whr_memory_stream_close(out, status, &plan->options);
}

static whr_status write_key(whr_plan *plan, bool is_plain) {
  char *key = NULL;
  FILE *out = open_memstream(&key, &plan->key_size);
  if (!out) return whr_fail_no_memory();
  (void)fwrite(&(whr_program_key){.is_plain = is_plain, plan->count}, sizeof(whr_program_key), 1,
               out);
  for (size_t m = 0; m < plan->count; m++) {
    whr_key_member member = whr_key_member_of(plan->members[m].image, plan->members[m].variant);
    (void)fwrite(&member, sizeof member, 1, out);
  }
  (void)fwrite(plan->options, strlen(plan->options) + 1, 1, out);
  for (const whr_member *member = plan->members; member < plan->members + plan->count; member++) {
    (void)fputc(member->bits != NULL, out);
    if (member->bits)
      (void)fwrite(member->bits, sizeof *member->bits, member->variant->slot_count, out);
  }
  WHR_TRY(whr_memory_stream_close(out, WHR_OK, &key));
  plan->key = (whr_program_key *)key;
  return WHR_OK;
}

static whr_status complete(whr_plan *plan, const whr_module *modules) {
  bool changed = false;
  for (whr_member *member = plan->members; member < plan->members + plan->count; member++) {
    member->first_kernel = plan->kernel_count;
    plan->kernel_count += member->variant->kernel_count;
    WHR_TRY(specialize(member, modules[member->position].recipe));
    changed |= member->bits != NULL;
  }
  if (plan->count > 1) WHR_TRY(settle_names(plan, modules));
  WHR_TRY(gather_options(plan, modules, &changed));
  return write_key(plan, !changed);
}

whr_status whr_plan_create(size_t count, const whr_module *modules, whr_plan **out_plan) {
  whr_plan *plan = calloc(1, sizeof *plan + count * sizeof(whr_member));
  if (!plan) return whr_fail_no_memory();
  atomic_init(&plan->refs, 1);
  plan->count = count;
  for (size_t i = 0; i < count; i++) {
    whr_refs_add(&modules[i].image->refs);
    plan->members[i] = (whr_member){modules[i].image, modules[i].variant, i,
                                    .was_registered = modules[i].from_registry ||
                                                      atomic_load(&modules[i].image->registered)};
  }
  qsort(plan->members, count, sizeof(whr_member), by_digest);
  for (size_t i = 0; i < count; i++) plan->members[plan->members[i].position].inverse = i;
  whr_status status = complete(plan, modules);
  if (status == WHR_OK)
    *out_plan = plan;
  else
    whr_plan_release(plan);
  return status;
}

void whr_plan_release(whr_plan *plan) {
  if (!plan || !whr_refs_drop(&plan->refs)) return;
  for (size_t m = 0; m < plan->count; m++) {
    free(plan->members[m].bits);
    free(plan->members[m].renamed);
    whr_image_unref(plan->members[m].image);
  }
  free(plan->key);
  free(plan->options);
  free(plan);
}
