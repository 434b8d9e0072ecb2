#include "runtime/linker.h"

#include "image/reader.h"
#include "image/symbols.h"
#include "image/titles.h"
#include "runtime/registration.h"
#include "runtime/variant.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/// The modules of one place that export a name.
typedef struct search {
  const char *name;
  const whr_module *importer;
  const whr_device *device;
  whr_agreements *agreements;
  size_t count;
  whr_module *found; ///< each with one of its image's `refs`
  whr_status status;
} search;

static const whr_symbol *export_of(const whr_variant *variant, const char *name) {
  const whr_symbol *symbol = whr_symbol_find(variant, name, strlen(name));
  return whr_symbol_is_exported(symbol) ? symbol : NULL;
}

static void add_found(search *s, whr_module module) {
  if (s->status == WHR_OK) s->status = whr_array_grow((void *)&s->found, s->count, sizeof module);
  if (s->status != WHR_OK) return;
  whr_refs_add(&module.image->refs);
  s->found[s->count++] = module;
}

static void search_image(whr_image *image, void *argument) {
  search *s = argument;
  for (size_t v = 0; v < image->fatbin.variant_count; v++)
    if (export_of(&image->fatbin.variants[v], s->name))
      add_found(s, (whr_module){image, &image->fatbin.variants[v], s->importer->recipe,
                                image != s->importer->image});
}

static void search_library(whr_image *image, void *argument) {
  const search *s = argument;
  if (image->origin.library == s->importer->image->origin.library) search_image(image, argument);
}

static void end_search(search *s) {
  for (size_t i = 0; i < s->count; i++) whr_image_unref(s->found[i].image);
  free(s->found);
}

static bool is_usable(const search *s, const whr_module *module) {
  return module->variant->format == s->importer->variant->format &&
         whr_variant_suits(module->variant, s->device);
}

// One source, compiled for two targets.
static bool are_alternatives(const whr_module *a, const whr_module *b) {
  return a->image == b->image &&
         (a->variant->ptx_target != b->variant->ptx_target ||
          a->variant->ptx_exact != b->variant->ptx_exact ||
          (*a->variant->unit && !strcmp(a->variant->unit, b->variant->unit)));
}

// A kernel ranks with the strong here: which of two to call is as open a question.
static bool is_weak(const whr_module *module, const char *name) {
  return export_of(module->variant, name)->kind == WHR_SYMBOL_WEAK;
}

static bool is_superseded(const search *s, const whr_module *module) {
  for (const whr_module *other = s->found; other < s->found + s->count; other++)
    if (are_alternatives(module, other) && is_usable(s, other) &&
        whr_variant_order(other->variant, module->variant) < 0)
      return true;
  return false;
}

static whr_status refuse_unusable(const search *s) {
  const whr_module *blamed = s->found;
  whr_format format = s->importer->variant->format;
  for (const whr_module *module = s->found; module < s->found + s->count; module++)
    if (module->variant->format == format) blamed = module;
  whr_status status = blamed->variant->format == format
                          ? whr_variant_explain(blamed->variant, s->device)
                          : whr_fail(WHR_ERROR_NO_VARIANT,
                                     "it is not there as %s: build both "
                                     "for the same targets",
                                     whr_format_name(format));
  return whr_fail_in(status, "the symbol '%s', which '%s' imports from '%s'",
                     whr_title_of(s->importer->variant, s->name), s->importer->image->name,
                     blamed->image->name);
}

// Of modules that do the same, the digest picks one, so that every run makes the same program.
static whr_status choose(const search *s, size_t *out_index) {
  WHR_TRY(s->status);
  const whr_module *best = NULL;
  for (const whr_module *each = s->found; each < s->found + s->count; each++) {
    if (!is_usable(s, each)) continue;
    bool weak = is_weak(each, s->name), best_weak = !best || is_weak(best, s->name);
    bool better = !best || weak < best_weak ||
                  (weak == best_weak && each->variant->digest.low < best->variant->digest.low);
    // Every unit may have a copy of a weak one, so only those that matter are looked at further.
    if ((weak && !better) || is_superseded(s, each)) continue;
    if (!weak && !best_weak) WHR_TRY(whr_check_same_definition(s->agreements, best, each, s->name));
    if (better) best = each;
  }
  if (!best) return refuse_unusable(s);
  *out_index = (size_t)(best - s->found);
  return WHR_OK;
}

whr_status whr_offer_add(whr_offer *offer, const whr_module *module) {
  for (size_t i = 0; i < module->variant->symbol_count; i++) {
    const whr_symbol *symbol = &module->variant->symbols[i];
    if (!whr_symbol_is_exported(symbol)) continue;
    WHR_TRY(whr_array_grow((void *)&offer->exports, offer->count, sizeof(whr_export)));
    offer->exports[offer->count++] = (whr_export){symbol, module};
  }
  return WHR_OK;
}

static int by_name(const void *left, const void *right) {
  const whr_export *a = left, *b = right;
  int order = strcmp(a->symbol->name, b->symbol->name);
  if (!order) order = (int)a->symbol->kind - (int)b->symbol->kind;
  return order ? order : whr_variant_order(a->module->variant, b->module->variant);
}

whr_status whr_offer_close(whr_offer *offer) {
  if (!offer->count) return WHR_OK;
  qsort(offer->exports, offer->count, sizeof(whr_export), by_name);
  for (const whr_export *b = offer->exports + 1; b < offer->exports + offer->count; b++) {
    const whr_export *a = b - 1;
    const whr_variant *first = a->module->variant, *second = b->module->variant;
    if (b->symbol->kind == WHR_SYMBOL_STRONG && a->module->image != b->module->image &&
        first->format == second->format && first->ptx_target == second->ptx_target &&
        strcmp(a->symbol->name, b->symbol->name) == 0)
      WHR_TRY(whr_check_same_definition(&offer->agreements, a->module, b->module, b->symbol->name));
  }
  return WHR_OK;
}

void whr_offer_free(whr_offer *offer) {
  whr_agreements_free(&offer->agreements);
  free(offer->exports);
}

static size_t first_export(const whr_offer *offer, const char *name) {
  size_t first = 0;
  for (size_t end = offer->count; first < end;) {
    size_t middle = first + (end - first) / 2;
    if (strcmp(offer->exports[middle].symbol->name, name) < 0)
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

whr_status whr_offer_find(whr_offer *offer, const whr_module *importer, const char *name,
                          const whr_device *device, const whr_module **out_module) {
  *out_module = NULL;
  size_t first = first_export(offer, name), index = 0;
  search s = {.name = name, importer, device, &offer->agreements};
  for (size_t i = first; i < offer->count && !strcmp(offer->exports[i].symbol->name, name); i++)
    add_found(&s, *offer->exports[i].module);
  whr_status status = s.count ? choose(&s, &index) : s.status;
  if (s.count && status == WHR_OK) *out_module = offer->exports[first + index].module;
  end_search(&s);
  return status;
}

typedef struct linker {
  const whr_device *device;
  whr_offer *offer;
  whr_agreements agreements; ///< among those that are not on offer
  size_t count;
  whr_module *modules; ///< each with one of its image's `refs`
  size_t indexed;
  void *variants;    ///< a tree of those of the first `indexed` modules
  size_t searches;   ///< of the registry
  search registered; ///< all its modules, and what they export, once there have been many searches
  whr_offer registry;
} linker;

/// So many walks over the registry cost about as much as an index of it.
enum { WALKS_BEFORE_INDEX = 16 };

static whr_status include(linker *l, const whr_module *module) {
  WHR_TRY(whr_array_grow((void *)&l->modules, l->count, sizeof *module));
  whr_refs_add(&module->image->refs);
  l->modules[l->count++] = *module;
  return WHR_OK;
}

static int by_address(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void keep_variant(void *variant) { (void)variant; }

static whr_status include_once(linker *l, const whr_module *module) {
  for (; l->indexed < l->count; l->indexed++)
    if (!tsearch(l->modules[l->indexed].variant, &l->variants, by_address))
      return whr_fail_no_memory();
  return tfind(module->variant, &l->variants, by_address) ? WHR_OK : include(l, module);
}

static void list_modules(whr_image *image, void *argument) {
  for (size_t v = 0; v < image->fatbin.variant_count; v++)
    add_found(argument, (whr_module){.image = image, &image->fatbin.variants[v]});
}

static int by_name_and_place(const void *left, const void *right) {
  const whr_export *a = left, *b = right;
  int order = strcmp(a->symbol->name, b->symbol->name);
  return order ? order : by_address(a->module, b->module);
}

static whr_status index_registry(linker *l) {
  whr_images_visit(list_modules, &l->registered);
  WHR_TRY(l->registered.status);
  for (size_t i = 0; i < l->registered.count; i++)
    WHR_TRY(whr_offer_add(&l->registry, &l->registered.found[i]));
  if (l->registry.count)
    qsort(l->registry.exports, l->registry.count, sizeof(whr_export), by_name_and_place);
  return WHR_OK;
}

// Visits at least the registered images that export the name, each once.
static void visit_exporters(const linker *l, void (*visit)(whr_image *, void *), search *s) {
  if (l->searches <= WALKS_BEFORE_INDEX) {
    whr_images_visit(visit, s);
    return;
  }
  const whr_export *all = l->registry.exports;
  size_t first = first_export(&l->registry, s->name);
  for (size_t i = first; i < l->registry.count && !strcmp(all[i].symbol->name, s->name); i++)
    if (i == first || all[i].module->image != all[i - 1].module->image)
      visit(all[i].module->image, s);
}

static whr_status search_registry(linker *l, search *s) {
  if (!l->searches) WHR_TRY(whr_units_load(true));
  if (l->searches++ == WALKS_BEFORE_INDEX) WHR_TRY(index_registry(l));
  // A library that has been closed may have left its address to another.
  const whr_image *importer = s->importer->image;
  if (importer->origin.library && atomic_load(&importer->registered))
    visit_exporters(l, search_library, s);
  if (!s->count) visit_exporters(l, search_image, s);
  if (s->count || s->status != WHR_OK) return WHR_OK;
  return whr_fail(WHR_ERROR_LINK,
                  "the symbol '%s', which '%s' imports, is defined by no registered image%s",
                  whr_title_of(s->importer->variant, s->name), importer->name,
                  l->offer->count ? " and no input of the link" : "");
}

static whr_status resolve(linker *l, const whr_module *importer, const char *name) {
  const whr_module *offered;
  WHR_TRY(whr_offer_find(l->offer, importer, name, l->device, &offered));
  if (offered) return include_once(l, offered);

  search s = {.name = name, importer, l->device, &l->agreements};
  search_image(importer->image, &s);
  whr_status status = s.count ? WHR_OK : search_registry(l, &s);
  size_t index = 0;
  if (status == WHR_OK) status = choose(&s, &index);
  if (status == WHR_OK) status = include_once(l, &s.found[index]);
  end_search(&s);
  return status;
}

static whr_status close_over_imports(linker *l) {
  for (size_t m = 0; m < l->count; m++) {
    const whr_module importer = l->modules[m]; // the array moves
    const whr_variant *variant = importer.variant;
    for (size_t i = 0; i < variant->symbol_count && variant->import_count; i++)
      if (variant->symbols[i].kind == WHR_SYMBOL_IMPORT)
        WHR_TRY(resolve(l, &importer, variant->symbols[i].name));
  }
  return WHR_OK;
}

whr_status whr_link(const whr_device *device, size_t count, const whr_module *roots,
                    whr_offer *offer, whr_plan **out_plan) {
  linker l = {.device = device, offer};
  whr_status status = WHR_OK;
  for (size_t i = 0; i < count && status == WHR_OK; i++) status = include(&l, &roots[i]);
  if (status == WHR_OK) status = close_over_imports(&l);
  if (status == WHR_OK) status = whr_plan_create(l.count, l.modules, out_plan);
  for (size_t i = 0; i < l.count; i++) whr_image_unref(l.modules[i].image);
  whr_agreements_free(&l.agreements);
  whr_offer_free(&l.registry);
  end_search(&l.registered);
  tdestroy(l.variants, keep_variant);
  free(l.modules);
  return status;
}
