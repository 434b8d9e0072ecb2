// What users ask of a bundle: its contents, its kernels and its constants.
#include "image/constants.h"
#include "runtime/bundle.h"

#include <stdlib.h>
#include <string.h>

typedef whr_status (*module_visitor)(const whr_image *image, const whr_variant *variant,
                                     const whr_recipe *recipe, void *user);

// The kernels of one program are mostly neighbours, with a placement for each device.
static bool repeats_program(const whr_bundle *bundle, size_t index) {
  const whr_placement *place = &bundle->placements[index];
  for (size_t back = 1; back <= index && back <= bundle->devices.count; back++) {
    const whr_placement *earlier = place - back;
    if (earlier->program == place->program && earlier->recipe == place->recipe) return true;
  }
  return false;
}

// The code of the bundle's kernels: as it was linked, or before that in all its variants. Once the
// bundle is sealed, the caller holds its lock.
static whr_status visit_modules(const whr_bundle *bundle, module_visitor visit, void *user) {
  for (size_t i = 0; i < bundle->placement_count; i++) {
    const whr_placement *place = &bundle->placements[i];
    const whr_plan *plan = place->program ? place->program->plan : NULL;
    if (plan && repeats_program(bundle, i)) continue;
    for (size_t m = 0; plan && m < plan->count; m++)
      WHR_TRY(visit(plan->members[m].image, plan->members[m].variant, place->recipe, user));
    for (size_t v = 0; !place->kernel && v < place->image->fatbin.variant_count; v++)
      WHR_TRY(visit(place->image, &place->image->fatbin.variants[v], place->recipe, user));
    const whr_definition *each = place->kernel && !plan ? place->kernel->definitions : NULL;
    for (; each; each = each->next)
      WHR_TRY(visit(place->image, each->variant, place->recipe, user));
  }
  return WHR_OK;
}

static whr_status note_constants(const whr_image *image, const whr_variant *variant,
                                 const whr_recipe *recipe, void *any) {
  (void)image, (void)recipe;
  *(bool *)any |= variant->spec_count != 0;
  return WHR_OK;
}

whr_status whr_bundle_get_info(whr_bundle *bundle, whr_bundle_info *out_info) {
  WHR_CHECK_TAG(bundle, BUNDLE);
  whr_bundle_info info = {.state = bundle->state,
                          .language = bundle->language,
                          .context = bundle->context,
                          .device_count = bundle->devices.count,
                          .devices = (whr_device *const *)bundle->devices.items,
                          .image_count = bundle->images.count,
                          .images = (whr_image *const *)bundle->images.items,
                          .kernel_count = bundle->origins.count,
                          .kernels = (whr_kernel *const *)bundle->origins.items,
                          .log = bundle->log ? bundle->log : "",
                          .has_constants = bundle->has_constants};
  return whr_write_struct(out_info, info);
}

void whr_bundle_note_constants(whr_bundle *bundle) {
  (void)visit_modules(bundle, note_constants, &bundle->has_constants);
}

whr_status whr_bundle_set_constant(whr_bundle *bundle, const whr_constant *constant) {
  WHR_CHECK_HANDLE(bundle, BUNDLE);
  if (bundle->state != WHR_BUNDLE_INPUT && bundle->language != WHR_LANGUAGE_SPIRV)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "constants are set in an input bundle or in SPIR-V source, and this is %s%s",
                    whr_bundle_state_name(bundle->state), bundle->source ? " text" : " code");
  whr_value value;
  WHR_TRY(whr_value_read(constant, &value));
  if (!bundle->source)
    WHR_TRY(whr_value_check(&value, bundle->images.count, (whr_image **)bundle->images.items));
  return whr_bundle_extend(bundle, NULL, &value);
}

typedef struct reading {
  whr_value wanted;
  void *data;
  bool used;
} reading;

static whr_status read_initial(const whr_image *image, const whr_variant *variant,
                               const whr_recipe *recipe, void *user) {
  (void)recipe;
  reading *r = user;
  const whr_spec *spec;
  WHR_TRY(whr_value_find_spec(&r->wanted, image, variant, &spec));
  if (spec && r->data) whr_spec_get(variant, spec, NULL, r->data);
  r->used |= spec != NULL;
  return WHR_OK;
}

// A value may have come by another way: by id and not by name, or as part of a composite.
static whr_status read_applied(const whr_image *image, const whr_variant *variant,
                               const whr_recipe *recipe, void *user) {
  reading *r = user;
  const whr_spec *spec;
  WHR_TRY(whr_value_find_spec(&r->wanted, image, variant, &spec));
  if (!spec || !spec->leaf_count || !recipe) return WHR_OK;
  uint64_t *bits = calloc(variant->slot_count, sizeof *bits);
  if (!bits) return whr_fail_no_memory();
  whr_spec_set(variant, spec, r->data, bits);
  whr_status status = whr_recipe_apply(recipe, image, variant, bits);
  whr_spec_get(variant, spec, bits, r->data);
  free(bits);
  return status;
}

static bool read_set(const reading *r, const whr_recipe *recipe) {
  for (size_t i = 0; recipe && i < recipe->count; i++) {
    const whr_value *value = &recipe->values[i];
    if (value->size != r->wanted.size || !whr_value_same_target(value, &r->wanted)) continue;
    memcpy(r->data, value->data, value->size);
    return true;
  }
  return false;
}

static whr_status read_constant(const whr_bundle *bundle, reading *r) {
  WHR_TRY(visit_modules(bundle, read_initial, r));
  if (!r->data) return WHR_OK;
  bool done = read_set(r, bundle->recipe);
  for (size_t i = 0; i < bundle->placement_count && !done; i++)
    done = read_set(r, bundle->placements[i].recipe);
  return r->used ? visit_modules(bundle, read_applied, r) : WHR_OK;
}

whr_status whr_bundle_get_constant(whr_bundle *bundle, const whr_constant *constant, void *out_data,
                                   bool *out_used) {
  WHR_CHECK_HANDLE(bundle, BUNDLE);
  reading r = {.data = out_data};
  WHR_TRY(whr_value_read(constant, &r.wanted));
  whr_lock_take(&bundle->lock);
  whr_status status = read_constant(bundle, &r);
  whr_lock_drop(&bundle->lock);
  if (out_used) *out_used = r.used;
  return status;
}

bool whr_bundle_has_kernel(whr_bundle *bundle, whr_kernel *kernel, whr_device *device) {
  if (!whr_has_tag(bundle, WHR_TAG_BUNDLE) || !whr_has_tag(kernel, WHR_TAG_KERNEL)) return false;
  const whr_kernel *own = whr_bundle_find(bundle, kernel->origin);
  if (!own || !device) return own != NULL;
  return whr_has_tag(device, WHR_TAG_DEVICE) && whr_kernel_placement(own, device);
}

static whr_status check_executable(whr_bundle *bundle) {
  WHR_CHECK_HANDLE(bundle, BUNDLE);
  if (bundle->state == WHR_BUNDLE_EXECUTABLE) return WHR_OK;
  return whr_fail(
      WHR_ERROR_INVALID_VALUE, "a bundle in %s state has no kernels to give: %s it first",
      whr_bundle_state_name(bundle->state), bundle->state == WHR_BUNDLE_OBJECT ? "link" : "build");
}

static whr_status refuse_absent(const whr_bundle *bundle, whr_kernel *origin) {
  if (whr_kernel_check_device(origin, bundle->devices.items[0]) != WHR_OK)
    return whr_fail_in(WHR_ERROR_NO_KERNEL, "the bundle has left out");
  return whr_fail(WHR_ERROR_NO_KERNEL, "the bundle does not have " WHR_KERNEL_FORMAT,
                  WHR_KERNEL_ARGS(origin));
}

whr_status whr_bundle_get_kernel_of(whr_bundle *bundle, whr_kernel *kernel,
                                    whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_TRY(check_executable(bundle));
  WHR_CHECK_HANDLE(kernel, KERNEL);
  *out_kernel = whr_bundle_find(bundle, kernel->origin);
  if (!*out_kernel) return refuse_absent(bundle, kernel->origin);
  whr_refs_add(&bundle->refs);
  return WHR_OK;
}

typedef struct lookup {
  const whr_bundle *bundle;
  const char *name;
  whr_kernel *found, *absent;
  bool ambiguous;
} lookup;

static void consider(lookup *l, whr_kernel *origin) {
  if (!origin || origin == l->found) return;
  if (!whr_bundle_find(l->bundle, origin)) {
    l->absent = origin;
  } else if (!l->found) {
    l->found = origin;
  } else {
    whr_kernel_blame_rivals(l->name, l->ambiguous ? NULL : l->found, origin);
    l->ambiguous = true;
  }
}

static whr_status refuse_unknown(const whr_bundle *bundle, const char *name) {
  whr_error_set("the bundle has no kernel '%s'", name);
  whr_kernels_list(bundle->origins.count, bundle->kernels);
  return WHR_ERROR_NO_KERNEL;
}

whr_status whr_bundle_find_kernel(whr_bundle *bundle, const char *name, whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_CHECK_HANDLE(bundle, BUNDLE);
  WHR_CHECK_POINTER(name);
  lookup l = {.bundle = bundle, name};
  for (size_t i = 0; i < bundle->aliases.count; i++) {
    const whr_bundle_alias *alias = bundle->aliases.items[i];
    if (strcmp(alias->name, name) == 0) consider(&l, alias->kernel);
  }
  for (size_t i = 0; i < bundle->images.count; i++)
    consider(&l, whr_image_find_kernel(bundle->images.items[i], name));
  if (l.ambiguous) {
    whr_error_append(" ask for one with whr_bundle_get_kernel_of");
    return WHR_ERROR_AMBIGUOUS_KERNEL;
  }
  if (!l.found) return l.absent ? refuse_absent(bundle, l.absent) : refuse_unknown(bundle, name);
  *out_kernel = l.found;
  return WHR_OK;
}

whr_status whr_bundle_get_kernel(whr_bundle *bundle, const char *name, whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_TRY(check_executable(bundle));
  whr_kernel *origin;
  WHR_TRY(whr_bundle_find_kernel(bundle, name, &origin));
  return whr_bundle_get_kernel_of(bundle, origin, out_kernel);
}
