// The programs of an executable bundle. Modules that import from each other become one program.
// Any other is a program of its own, and so the very one that a launch without a bundle uses.
#include "image/reader.h"
#include "runtime/bundle.h"
#include "runtime/linker.h"
#include "runtime/variant.h"

#include <stdlib.h>

typedef struct node {
  whr_module module; ///< first, so that an offer's answer is a node
  bool offered, wanted;
  size_t leader;      ///< of a forest: nodes under one root go into one program
  size_t next, last;  ///< a root's list of its nodes, which ends with 0
  size_t rival;       ///< the node before it of the same variant, plus 1
  whr_kernel *kernel; ///< one that it was chosen for, or NULL
  whr_program *program;
  size_t member;
} node;

/// The work for one device.
typedef struct job {
  whr_bundle *bundle;
  whr_device *device;
  bool portable; ///< native code has been refused
  bool again;
  size_t count;
  node *nodes;
  size_t *latest; ///< for each variant of the last node's image: its latest node, plus 1
  whr_offer offer;
} job;

// The placements are in the order of their images, so only the latest nodes can match.
static whr_status find_node(job *j, const whr_placement *placement, const whr_variant *variant,
                            size_t *out_index) {
  const whr_fatbin *fatbin = &placement->image->fatbin;
  if (!j->count || j->nodes[j->count - 1].module.image != placement->image) {
    free(j->latest);
    j->latest = calloc(fatbin->variant_count, sizeof *j->latest);
    if (!j->latest) return whr_fail_no_memory();
  }
  size_t *latest = &j->latest[variant - fatbin->variants];
  for (size_t n = *latest; n; n = j->nodes[n - 1].rival) {
    *out_index = n - 1;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `latest` names nodes that exist
    if (j->nodes[n - 1].module.recipe == placement->recipe) return WHR_OK;
  }
  WHR_TRY(whr_array_grow((void *)&j->nodes, j->count, sizeof(node)));
  *out_index = j->count++;
  j->nodes[*out_index] = (node){{.image = placement->image, variant, placement->recipe},
                                .leader = *out_index,
                                .last = *out_index,
                                .rival = *latest};
  *latest = j->count;
  return WHR_OK;
}

static whr_status add_exports(job *j, const whr_placement *placement) {
  const whr_image *image = placement->image;
  for (size_t v = 0; v < image->fatbin.variant_count; v++) {
    const whr_variant *variant = &image->fatbin.variants[v];
    if (!whr_variant_suits(variant, j->device)) continue;
    size_t n;
    WHR_TRY(find_node(j, placement, variant, &n));
    j->nodes[n].offered = true;
    // Only the driver can tell whether source in which no kernel was seen is right.
    j->nodes[n].wanted |= !image->kernel_count && variant->format == WHR_FORMAT_OPENCL_C;
  }
  return WHR_OK;
}

// Until its program is built, a placement's `member` is its node.
static whr_status add_kernel(job *j, whr_placement *placement) {
  const whr_definition *definition;
  WHR_TRY(whr_variant_choose_for(placement->kernel, j->device, placement->recipe, j->portable,
                                 &definition));
  WHR_TRY(find_node(j, placement, definition->variant, &placement->member));
  placement->signature = (size_t)(definition->signature - definition->variant->kernels);
  j->nodes[placement->member].wanted = true;
  j->nodes[placement->member].kernel = placement->kernel;
  return WHR_OK;
}

static size_t root_of(job *j, size_t n) {
  while (j->nodes[n].leader != n) n = j->nodes[n].leader = j->nodes[j->nodes[n].leader].leader;
  return n;
}

// The earlier root leads, so node 0 is never in the middle of a list.
static void unite(job *j, size_t a, size_t b) {
  a = root_of(j, a);
  b = root_of(j, b);
  if (a == b) return;
  node *first = &j->nodes[a < b ? a : b], *second = &j->nodes[a < b ? b : a];
  j->nodes[first->last].next = second->leader;
  first->last = second->last;
  second->leader = first->leader;
}

// Follows the imports of the wanted nodes through the offer. A node that it reaches is wanted too.
static whr_status connect(job *j, whr_list *pending) {
  for (size_t n = 0; n < j->count; n++) {
    if (j->nodes[n].offered) WHR_TRY(whr_offer_add(&j->offer, &j->nodes[n].module));
    if (j->nodes[n].wanted) WHR_TRY(whr_list_push(pending, &j->nodes[n]));
  }
  WHR_TRY(whr_offer_close(&j->offer));
  while (pending->count) {
    node *importer = pending->items[--pending->count];
    const whr_variant *variant = importer->module.variant;
    for (size_t s = 0; s < variant->symbol_count; s++) {
      const whr_module *found = NULL;
      if (variant->symbols[s].kind == WHR_SYMBOL_IMPORT)
        WHR_TRY(whr_offer_find(&j->offer, &importer->module, variant->symbols[s].name, j->device,
                               &found));
      node *exporter = (node *)found;
      if (!exporter) continue;
      unite(j, (size_t)(importer - j->nodes), (size_t)(exporter - j->nodes));
      if (!exporter->wanted) WHR_TRY(whr_list_push(pending, exporter));
      exporter->wanted = true;
    }
  }
  return WHR_OK;
}

static whr_status keep_log(job *j, const whr_program *program) {
  if (!program->context->plugin->program_get_log) return WHR_OK;
  char *log = NULL;
  WHR_CALL(program->context, program_get_log, program->driver.handle, &log);
  whr_status status = whr_bundle_add_log(j->bundle, log);
  free(log);
  return status;
}

static node *next_of(const job *j, const node *each) {
  return each->next ? &j->nodes[each->next] : NULL;
}

static whr_status build_plan(job *j, node *root, whr_plan *plan) {
  whr_context *context = j->bundle->context;
  whr_lru_entry *entry = NULL;
  whr_status status;
  whr_with_room(context, status,
                whr_program_acquire(context, j->device, plan, NULL, false, &entry));
  whr_program_discard_if_stale(context, plan);
  j->again = !j->portable && root->kernel &&
             whr_variant_may_fall_back(status, root->kernel, root->module.variant, j->device);
  if (status != WHR_OK) return whr_fail_in(status, "'%s'", root->module.image->name);
  root->program = entry->value;
  whr_refs_add(&root->program->refs);
  whr_lru_release(&context->cache, entry);
  size_t position = 0;
  for (node *each = root; each; each = next_of(j, each))
    each->member = whr_plan_find_member(plan, position++);
  return keep_log(j, root->program);
}

static whr_status build_program(job *j, node *root) {
  size_t count = 1;
  for (const node *each = next_of(j, root); each; each = next_of(j, each)) count++;
  whr_module *modules = calloc(count, sizeof *modules);
  if (!modules) return whr_fail_no_memory();
  count = 0;
  for (const node *each = root; each; each = next_of(j, each)) modules[count++] = each->module;
  whr_plan *plan = NULL;
  whr_status status = whr_link(j->device, count, modules, &j->offer, &plan);
  if (status == WHR_OK) status = build_plan(j, root, plan);
  whr_plan_release(plan);
  free(modules);
  return status;
}

// Source lists the kernels of all its conditions, and only the driver knows which ones hold.
static whr_status place(job *j, whr_placement *placement) {
  const node *its = &j->nodes[placement->member];
  whr_program *program = j->nodes[root_of(j, placement->member)].program;
  if (its->module.variant->format == WHR_FORMAT_OPENCL_C) {
    whr_plugin_kernel *handle;
    whr_status status =
        whr_call(program->context, kernel_create, program->driver.handle, placement->kernel->name,
                 &handle, &(whr_plugin_kernel_info){.struct_size = sizeof(whr_plugin_kernel_info)});
    if (status != WHR_OK) return status == WHR_ERROR_NO_KERNEL ? WHR_OK : status;
    program->context->plugin->kernel_destroy(handle);
  }
  whr_refs_add(&program->refs);
  placement->program = program;
  placement->member = its->member;
  return WHR_OK;
}

static whr_status run(job *j) {
  whr_placement *begin = j->bundle->placements, *end = begin + j->bundle->placement_count;
  for (whr_placement *each = begin; each < end; each++)
    if (each->device == j->device)
      WHR_TRY(each->kernel ? add_kernel(j, each) : add_exports(j, each));
  if (!j->count) return WHR_OK;
  whr_list pending = {0};
  whr_status status = connect(j, &pending);
  whr_list_free(&pending);
  WHR_TRY(status);
  for (size_t n = 0; n < j->count; n++)
    if (j->nodes[n].wanted && j->nodes[n].leader == n) WHR_TRY(build_program(j, &j->nodes[n]));

  for (whr_placement *each = begin; each < end; each++)
    if (each->device == j->device && each->kernel) WHR_TRY(place(j, each));
  return WHR_OK;
}

static whr_status build_for(whr_bundle *bundle, whr_device *device) {
  for (bool portable = false;; portable = true) {
    job j = {.bundle = bundle, device, portable};
    whr_status status = run(&j);
    for (size_t n = 0; n < j.count; n++) whr_program_release(j.nodes[n].program);
    whr_offer_free(&j.offer);
    free(j.latest);
    free(j.nodes);
    if (!j.again) return status;
  }
}

whr_status whr_bundle_build_programs(whr_bundle *bundle) {
  for (size_t d = 0; d < bundle->devices.count; d++)
    WHR_TRY(build_for(bundle, bundle->devices.items[d]));
  return WHR_OK;
}
