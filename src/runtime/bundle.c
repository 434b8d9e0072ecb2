// Putting a bundle's table together, and its life.
#include "runtime/bundle.h"

#include "image/reader.h"
#include "runtime/binding.h"
#include "runtime/variant.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *whr_bundle_state_name(whr_bundle_state state) {
  static const char *const names[] = {"source", "input", "object", "executable"};
  return names[state - WHR_BUNDLE_SOURCE];
}

whr_status whr_bundle_start(whr_context *context, whr_bundle_state state, whr_bundle **out_bundle) {
  *out_bundle = malloc(sizeof **out_bundle);
  if (!*out_bundle) return whr_fail_no_memory();
  **out_bundle = (whr_bundle){.tag = WHR_TAG_BUNDLE, .refs = 1, state, context};
  whr_context_retain(context);
  return WHR_OK;
}

static void clear_placement(whr_placement *placement) {
  whr_program_release(placement->program);
  whr_recipe_release(placement->recipe);
  whr_image_release(placement->image);
}

void whr_bundle_retain(whr_bundle *bundle) {
  if (whr_is(bundle, WHR_TAG_BUNDLE)) whr_refs_add(&bundle->refs);
}

void whr_bundle_release(whr_bundle *bundle) {
  if (!whr_is(bundle, WHR_TAG_BUNDLE) || !whr_refs_drop(&bundle->refs)) return;
  bundle->tag = WHR_TAG_DEAD;
  whr_bundle_drop_natives(bundle);
  for (size_t k = 0; bundle->kernels && k < bundle->origins.count; k++)
    bundle->kernels[k].tag = WHR_TAG_DEAD;
  if (bundle->state == WHR_BUNDLE_EXECUTABLE && bundle->kernels)
    whr_binding_forget(bundle->context, bundle->kernels->id, bundle->origins.count);
  for (size_t i = 0; i < bundle->placement_count; i++) {
    // A launch may have put the program back after one of its images was unregistered.
    const whr_program *program = bundle->placements[i].program;
    if (program) whr_program_discard_if_stale(bundle->context, program->plan);
    clear_placement(&bundle->placements[i]);
  }
  for (size_t i = 0; i < bundle->aliases.count; i++) free(bundle->aliases.items[i]);
  whr_list_free(&bundle->aliases);
  whr_list_free(&bundle->devices);
  whr_list_free(&bundle->images);
  whr_list_free(&bundle->origins);
  whr_recipe_release(bundle->recipe);
  if (bundle->source) whr_source_destroy(bundle->source);
  whr_context_release(bundle->context);
  free(bundle->placements);
  free(bundle->kernels);
  free(bundle->log);
  free(bundle);
}

whr_status whr_bundle_finish(whr_status status, whr_bundle *bundle, whr_bundle **out_bundle) {
  if (status == WHR_OK) {
    *out_bundle = bundle;
    return status;
  }
  // Releasing polls queues, which may leave a message of its own.
  whr_failure failure = {0};
  whr_failure_keep(&failure, status);
  whr_bundle_release(bundle);
  return whr_failure_take(&failure);
}

whr_status whr_bundle_set_devices(whr_bundle *bundle, size_t count, whr_device *const *devices,
                                  const whr_list *allowed) {
  if (count) WHR_CHECK_POINTER(devices);
  for (size_t i = 0; i < (count ? count : allowed->count); i++) {
    whr_device *device = count ? devices[i] : allowed->items[i];
    WHR_CHECK_HANDLE(device, DEVICE);
    WHR_TRY(whr_context_resolve_device(bundle->context, &device));
    if (bundle->state != WHR_BUNDLE_INPUT && !whr_list_has(allowed, device))
      return whr_fail(WHR_ERROR_INVALID_HANDLE, WHR_DEVICE_FORMAT " is not a device of the bundle",
                      WHR_DEVICE_ARGS(device));
    if (!whr_list_has(&bundle->devices, device)) WHR_TRY(whr_list_push(&bundle->devices, device));
  }
  return WHR_OK;
}

static whr_status add_placement(whr_bundle *bundle, whr_placement placement) {
  WHR_TRY(whr_array_grow((void *)&bundle->placements, bundle->placement_count, sizeof placement));
  whr_image_retain(placement.image);
  whr_recipe_share(placement.recipe);
  if (placement.program) whr_refs_add(&placement.program->refs);
  bundle->placements[bundle->placement_count++] = placement;
  return WHR_OK;
}

// Leaves out a kernel that the device cannot run. Finding that out links its module, so `*linked`
// keeps the last one that did link, for the kernels that share it.
static whr_status add_kernel(whr_bundle *bundle, whr_kernel *kernel, whr_device *device,
                             const whr_variant **linked) {
  const whr_definition *chosen;
  bool has_variant = whr_variant_choose_for(kernel, device, NULL, false, &chosen) == WHR_OK;
  if (!has_variant || chosen->variant != *linked) {
    whr_status status = whr_kernel_check_device(kernel, device);
    if (status == WHR_ERROR_UNSUPPORTED || status == WHR_ERROR_NO_VARIANT) return WHR_OK;
    WHR_TRY(status);
    *linked = has_variant ? chosen->variant : NULL;
  }
  return add_placement(bundle,
                       (whr_placement){.image = kernel->image, kernel, device, bundle->recipe});
}

whr_status whr_bundle_add_image(whr_bundle *bundle, whr_image *image) {
  WHR_CHECK_HANDLE(image, IMAGE);
  for (size_t d = 0; d < bundle->devices.count; d++) {
    whr_device *device = bundle->devices.items[d];
    // Without a kernel, it stands for the image's exports.
    WHR_TRY(add_placement(bundle, (whr_placement){.image = image, NULL, device, bundle->recipe}));
    const whr_variant *linked = NULL;
    for (size_t k = 0; k < image->kernel_count; k++)
      WHR_TRY(add_kernel(bundle, &image->kernels[k], device, &linked));
  }
  return WHR_OK;
}

whr_status whr_bundle_add_alias(whr_bundle *bundle, const char *name, whr_kernel *kernel) {
  for (size_t i = 0; i < bundle->aliases.count; i++) {
    const whr_bundle_alias *alias = bundle->aliases.items[i];
    if (alias->kernel == kernel && strcmp(alias->name, name) == 0) return WHR_OK;
  }
  WHR_TRY(whr_list_reserve(&bundle->aliases, 1));
  whr_bundle_alias *alias = malloc(sizeof *alias + strlen(name) + 1);
  if (!alias) return whr_fail_no_memory();
  alias->kernel = kernel;
  memcpy(alias->name, name, strlen(name) + 1);
  bundle->aliases.items[bundle->aliases.count++] = alias;
  return WHR_OK;
}

whr_status whr_bundle_add_bundle(whr_bundle *bundle, whr_bundle *other) {
  whr_status status = WHR_OK;
  whr_lock_take(&other->lock);
  if (!bundle->recipe) bundle->recipe = whr_recipe_share(other->recipe);
  for (size_t i = 0; i < other->placement_count && status == WHR_OK; i++)
    if (whr_list_has(&bundle->devices, other->placements[i].device))
      status = add_placement(bundle, other->placements[i]);
  whr_lock_drop(&other->lock);
  for (size_t i = 0; i < other->aliases.count && status == WHR_OK; i++) {
    const whr_bundle_alias *alias = other->aliases.items[i];
    status = whr_bundle_add_alias(bundle, alias->name, alias->kernel);
  }
  return status;
}

whr_status whr_bundle_add_log(whr_bundle *bundle, const char *text) {
  if (!text || !*text || (bundle->log && strstr(bundle->log, text))) return WHR_OK;
  char *log;
  if (asprintf(&log, "%s%s%s", bundle->log ? bundle->log : "", bundle->log ? "\n" : "", text) < 0)
    return whr_fail_no_memory();
  free(bundle->log);
  bundle->log = log;
  return WHR_OK;
}

static whr_recipe **recipe_at(whr_bundle *bundle, size_t index) {
  return index < bundle->placement_count ? &bundle->placements[index].recipe : &bundle->recipe;
}

// `pairs` holds each old recipe, and then its successor. Gives its count if `recipe` is not there.
static size_t find_pair(const whr_list *pairs, const whr_recipe *recipe) {
  size_t p = 0;
  while (p < pairs->count && pairs->items[p] != recipe) p += 2;
  return p;
}

static whr_status add_pair(whr_list *pairs, whr_recipe *recipe, const char *options,
                           const whr_value *value) {
  if (find_pair(pairs, recipe) < pairs->count) return WHR_OK;
  whr_recipe *next;
  WHR_TRY(whr_list_reserve(pairs, 2));
  WHR_TRY(whr_recipe_extend(recipe, options, value, &next));
  pairs->items[pairs->count++] = whr_recipe_share(recipe);
  pairs->items[pairs->count++] = next;
  return WHR_OK;
}

// Placements that shared a recipe go on sharing one: that is what puts them in one program.
whr_status whr_bundle_extend(whr_bundle *bundle, const char *options, const whr_value *value) {
  whr_list pairs = {0};
  whr_status status = WHR_OK;
  whr_lock_take(&bundle->lock);
  for (size_t i = 0; i <= bundle->placement_count && status == WHR_OK; i++)
    status = add_pair(&pairs, *recipe_at(bundle, i), options, value);
  for (size_t i = 0; i <= bundle->placement_count && status == WHR_OK; i++) {
    whr_recipe **recipe = recipe_at(bundle, i), *old = *recipe;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the loop above has paired each
    *recipe = whr_recipe_share(pairs.items[find_pair(&pairs, old) + 1]);
    whr_recipe_release(old);
  }
  whr_lock_drop(&bundle->lock);
  for (size_t p = 0; p < pairs.count; p++) whr_recipe_release(pairs.items[p]);
  whr_list_free(&pairs);
  return status;
}

static int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int by_kernel(const whr_image *image_a, const whr_kernel *a, const whr_image *image_b,
                     const whr_kernel *b) {
  int order = compare(image_a->id, image_b->id);
  return order ? order : compare(a ? a->id : 0, b ? b->id : 0);
}

static int by_place(const whr_placement *a, const whr_placement *b) {
  int order = by_kernel(a->image, a->kernel, b->image, b->kernel);
  return order ? order : compare(a->device->id, b->device->id);
}

static int by_place_and_age(const void *left, const void *right) {
  const whr_placement *a = *(void *const *)left, *b = *(void *const *)right;
  int order = by_place(a, b);
  return order ? order : (a > b) - (a < b);
}

static whr_status sort_placements(whr_bundle *bundle) {
  size_t count = bundle->placement_count;
  whr_placement **order = (whr_placement **)calloc(count + 1, sizeof *order);
  whr_placement *sorted = calloc(count + 1, sizeof *sorted);
  if (!order || !sorted) {
    free((void *)order);
    free(sorted);
    return whr_fail_no_memory();
  }
  for (size_t i = 0; i < count; i++) order[i] = &bundle->placements[i];
  qsort((void *)order, count, sizeof *order, by_place_and_age);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept && by_place(&sorted[kept - 1], order[i]) == 0)
      clear_placement(order[i]);
    else
      sorted[kept++] = *order[i];
  }
  free((void *)order);
  free(bundle->placements);
  bundle->placements = sorted;
  bundle->placement_count = kept;
  return WHR_OK;
}

static whr_status push_if_new(whr_list *list, void *item) {
  return !item || (list->count && list->items[list->count - 1] == item) ? WHR_OK
                                                                        : whr_list_push(list, item);
}

static void drop_unbuilt(whr_bundle *bundle) {
  size_t kept = 0;
  for (size_t i = 0; i < bundle->placement_count; i++) {
    if (bundle->placements[i].kernel && !bundle->placements[i].program)
      clear_placement(&bundle->placements[i]);
    else
      bundle->placements[kept++] = bundle->placements[i];
  }
  bundle->placement_count = kept;
}

whr_status whr_bundle_seal(whr_bundle *bundle, bool builds) {
  WHR_TRY(sort_placements(bundle));
  if (builds) {
    WHR_TRY(whr_bundle_build_programs(bundle));
    drop_unbuilt(bundle);
  }
  whr_bundle_note_constants(bundle);
  const whr_placement *end = bundle->placements + bundle->placement_count;
  for (const whr_placement *each = bundle->placements; each < end; each++) {
    WHR_TRY(push_if_new(&bundle->images, each->image));
    WHR_TRY(push_if_new(&bundle->origins, each->kernel));
  }
  if (!bundle->origins.count) return WHR_OK;
  bundle->kernels = calloc(bundle->origins.count, sizeof(whr_kernel));
  if (!bundle->kernels) return whr_fail_no_memory();
  uint64_t id = whr_kernel_take_ids(bundle->origins.count);
  const whr_placement *next = bundle->placements;
  for (size_t k = 0; k < bundle->origins.count; k++) {
    whr_kernel *kernel = &bundle->kernels[k];
    *kernel = whr_kernel_derive(bundle->origins.items[k], id + k);
    kernel->bundle = bundle;
    while (next->kernel != kernel->origin) next++;
    for (kernel->placements = next; next < end && next->kernel == kernel->origin; next++)
      kernel->placement_count++;
  }
  return WHR_OK;
}

static int by_origin(const void *origin, const void *kernel) {
  const whr_kernel *a = origin, *b = ((const whr_kernel *)kernel)->origin;
  return by_kernel(a->image, a, b->image, b);
}

whr_kernel *whr_bundle_find(const whr_bundle *bundle, const whr_kernel *origin) {
  if (!bundle->kernels) return NULL;
  return bsearch(origin, bundle->kernels, bundle->origins.count, sizeof(whr_kernel), by_origin);
}

static whr_status start_in_context(whr_context *context, whr_bundle_state state, size_t count,
                                   whr_device *const *devices, whr_bundle **out_bundle) {
  WHR_TRY(whr_bundle_start(context, state, out_bundle));
  const whr_list all = {.items = (void **)context->devices, context->device_count};
  return whr_bundle_set_devices(*out_bundle, count, devices, &all);
}

static whr_status fill_input(whr_bundle *bundle, const whr_bundle_desc *desc) {
  if (desc->image_count) WHR_CHECK_POINTER(desc->images);
  if (desc->kernel_count) WHR_CHECK_POINTER(desc->kernels);
  for (size_t i = 0; i < desc->image_count; i++)
    WHR_TRY(whr_bundle_add_image(bundle, desc->images[i]));
  for (size_t i = 0; i < desc->kernel_count; i++) WHR_TRY(whr_kernel_check_own(desc->kernels[i]));
  for (size_t d = 0; d < bundle->devices.count; d++) {
    const whr_variant *linked = NULL;
    for (size_t i = 0; i < desc->kernel_count; i++)
      WHR_TRY(add_kernel(bundle, desc->kernels[i], bundle->devices.items[d], &linked));
  }
  return whr_bundle_seal(bundle, false);
}

whr_status whr_bundle_create(whr_context *context, const whr_bundle_desc *desc,
                             whr_bundle **out_bundle) {
  WHR_CLEAR_OUT(out_bundle);
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_bundle_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  whr_bundle *bundle;
  whr_status status =
      start_in_context(context, WHR_BUNDLE_INPUT, wanted.device_count, wanted.devices, &bundle);
  if (status == WHR_OK) status = fill_input(bundle, &wanted);
  return whr_bundle_finish(status, bundle, out_bundle);
}

whr_status whr_bundle_create_from_source(whr_context *context, const whr_source_desc *desc,
                                         whr_bundle **out_bundle) {
  WHR_CLEAR_OUT(out_bundle);
  WHR_CHECK_HANDLE(context, CONTEXT);
  WHR_CHECK_POINTER(desc);
  whr_source_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  whr_bundle *bundle;
  whr_status status = start_in_context(context, WHR_BUNDLE_SOURCE, 0, NULL, &bundle);
  if (status == WHR_OK) {
    bundle->language = wanted.language;
    status = whr_source_create(&wanted, &bundle->source);
  }
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): after a failure its one reference is dropped
  return whr_bundle_finish(status, bundle, out_bundle);
}
