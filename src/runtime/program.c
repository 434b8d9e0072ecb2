// Building programs into a context's cache, and telling which ones to drop.
#include "runtime/program.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/trace.h"
#include "image/titles.h"
#include "runtime/exit.h"
#include "runtime/registry.h"

#include <stdlib.h>
#include <string.h>

typedef struct build_job {
  whr_context *context;
  whr_device *device;
  whr_plan *plan;
  whr_program *spare;
  uint64_t flags;
} build_job;

static const char *first_kernel(const whr_plan *plan) {
  const whr_variant *variant = plan->members->variant;
  return variant->kernel_count ? whr_signature_title(variant->kernels) : "no kernel";
}

static whr_status call_driver(const build_job *job, whr_driver_program *out_program) {
  const whr_plan *plan = job->plan;
  bool cacheable = true;
  for (const whr_member *member = plan->members; member < plan->members + plan->count; member++) {
    cacheable &= !member->image->origin.unrepeatable;
    whr_log(WHR_LOG_INFO, "%s '%s' from %s for " WHR_DEVICE_FORMAT,
            member == plan->members ? "building" : "and linking it with", member->image->name,
            whr_format_name(member->variant->format), WHR_DEVICE_ARGS(job->device));
  }
  whr_plan_code code;
  whr_status status =
      whr_plan_get_code(plan, job->device->desc.flags & WHR_PLUGIN_DEVICE_LINKS_PTX, &code);
  whr_plugin_build desc = {sizeof desc, code.count, code.modules, plan->options, job->flags};
  if (status == WHR_OK)
    status = whr_driver_program_create(job->context, job->device, &desc, cacheable,
                                       first_kernel(plan), out_program);
  whr_plan_free_code(plan, &code);
  if (status == WHR_OK) return status;
  return whr_fail_in(status, "cannot build its %s for " WHR_DEVICE_FORMAT,
                     whr_format_name(plan->members->variant->format), WHR_DEVICE_ARGS(job->device));
}

static whr_status build_unless_exiting(const build_job *job, whr_driver_program *out_program) {
  const whr_plan *plan = job->plan;
  // Other constants, options or partners make code that the driver has not seen.
  whr_image *alone = plan->count == 1 && plan->key->is_plain ? plan->members->image : NULL;
  WHR_TRY(whr_exit_begin_build(job->device, alone && alone->was_built));
  whr_status status = call_driver(job, out_program);
  whr_exit_end_build(job->device);
  if (status == WHR_OK && alone) alone->was_built = true;
  return status;
}

static void trace(const whr_program *program, const char *name, uint64_t start, uint64_t end) {
  const whr_member *member = program->plan->members;
  whr_trace_write(&(whr_trace_slice){"cache", name, .start = start, .end = end,
                                     .args = {{"image", member->image->name, 0},
                                              {"first kernel", first_kernel(program->plan), 0},
                                              {"device", program->device->info.name, 0},
                                              {"bytes", NULL, program->driver.size}}});
}

void whr_program_note_eviction(const whr_program *program) {
  whr_log(WHR_LOG_INFO, "evicted a program of '%s' for " WHR_DEVICE_FORMAT,
          program->plan->members->image->name, WHR_DEVICE_ARGS(program->device));
  if (whr_tracing) trace(program, "eviction", whr_nanoseconds(), 0);
}

static whr_status build(void *argument, whr_lru_product *product) {
  const build_job *job = argument;
  whr_program_destroy_abandoned(job->context);
  whr_program *program = job->spare;
  if (program && program->device == job->device && program->build_flags == job->flags) {
    whr_refs_add(&program->refs);
    *product = (whr_lru_product){program, program->driver.size, WHR_LRU_KEPT};
    return WHR_OK;
  }
  program = calloc(1, sizeof *program + job->plan->kernel_count * sizeof(whr_instance *));
  if (!program) return whr_fail_no_memory();
  *program = (whr_program){.refs = 1, job->context, job->device, job->plan, job->flags};
  uint64_t start = whr_nanoseconds();
  whr_status status = build_unless_exiting(job, &program->driver);
  const char *outcome = status != WHR_OK            ? "failed build"
                        : program->driver.from_disk ? "disk hit"
                                                    : "build";
  if (whr_tracing) trace(program, outcome, start, whr_nanoseconds());
  if (status != WHR_OK) {
    free(program);
    return status;
  }
  whr_refs_add(&job->plan->refs);
  *product = (whr_lru_product){program, program->driver.size,
                               program->driver.from_disk ? WHR_LRU_FROM_DISK : WHR_LRU_BUILT};
  return WHR_OK;
}

// dlclose holds the loader's lock. A driver's thread may wait for that while it holds a lock of
// the very program, so the driver must not hear of its end until later.
static _Thread_local bool is_closing_library;

static void destroy(whr_program *program) {
  whr_log(WHR_LOG_DEBUG, "destroying a program of '%s'", program->plan->members->image->name);
  for (size_t k = 0; k < program->plan->kernel_count; k++) {
    whr_instance *instance, *next;
    LL_FOREACH_SAFE2 (program->idle[k], instance, next, next_idle) {
      program->context->plugin->kernel_destroy(instance->handle);
      free(instance);
    }
  }
  whr_driver_program_destroy(program->context, &program->driver);
  whr_plan_release(program->plan);
  free(program);
}

void whr_program_release(whr_program *program) {
  if (!program || !whr_refs_drop(&program->refs)) return;
  if (!is_closing_library) {
    destroy(program);
    return;
  }
  whr_program *_Atomic *stack = &program->context->abandoned;
  program->next_abandoned = atomic_load(stack);
  while (!atomic_compare_exchange_weak(stack, &program->next_abandoned, program)) continue;
}

void whr_program_destroy_abandoned(whr_context *context) {
  whr_program *all = atomic_exchange(&context->abandoned, NULL), *program, *next;
  LL_FOREACH_SAFE2 (all, program, next, next_abandoned) destroy(program);
}

whr_status whr_program_acquire(whr_context *context, whr_device *device, whr_plan *plan,
                               whr_program *spare, bool pin, whr_lru_entry **out_entry) {
  WHR_TRY(whr_context_check_alive(context));
  build_job job = {context, device, plan, spare, atomic_load(&context->build_flags)};
  whr_program_key *key = malloc(plan->key_size);
  if (!key) return whr_fail_no_memory();
  memcpy(key, plan->key, plan->key_size);
  key->device = device->id;
  key->build_flags = job.flags;
  whr_lru_request request = {key, plan->key_size, pin, build, &job};
  whr_status status = whr_lru_acquire(&context->cache, &request, out_entry);
  free(key);
  return status;
}

static bool has_member(const whr_program_key *key, const whr_image *image,
                       const whr_variant *variant) {
  whr_key_member wanted = whr_key_member_of(image, variant);
  for (size_t m = 0; m < key->count; m++)
    if (memcmp(&key->members[m], &wanted, sizeof wanted) == 0) return true;
  return false;
}

static bool has_image(const whr_program_key *key, const whr_image *image,
                      const whr_kernel *kernel) {
  for (size_t v = 0; !kernel && v < image->fatbin.variant_count; v++)
    if (has_member(key, image, &image->fatbin.variants[v])) return true;
  for (const whr_definition *each = kernel ? kernel->definitions : NULL; each; each = each->next)
    if (has_member(key, image, each->variant)) return true;
  return false;
}

static bool has_name(const whr_lru_entry *entry, const char *name) {
  if (entry->state != WHR_LRU_READY) return false;
  const whr_plan *plan = ((const whr_program *)entry->value)->plan;
  for (const whr_member *member = plan->members; member < plan->members + plan->count; member++)
    for (size_t k = 0; k < member->variant->kernel_count; k++)
      if (strcmp(member->variant->kernels[k].name, name) == 0) return true;
  return false;
}

static bool has_plan(const whr_lru_entry *entry, const whr_plan *plan) {
  const size_t skip = offsetof(whr_program_key, is_plain);
  return entry->hh.keylen == plan->key_size &&
         memcmp((const char *)entry->key + skip, (const char *)plan->key + skip,
                plan->key_size - skip) == 0;
}

bool whr_program_matches(const whr_lru_entry *entry, const void *filter) {
  const whr_program_key *key = (const whr_program_key *)entry->key;
  const whr_program_filter *wanted = filter;
  return (!wanted->device || key->device == wanted->device->id) &&
         (!wanted->plain || key->is_plain) &&
         (!wanted->image || has_image(key, wanted->image, wanted->kernel)) &&
         (!wanted->plan || has_plan(entry, wanted->plan)) &&
         (!wanted->name || has_name(entry, wanted->name));
}

static void discard_in(whr_context *context, void *filter) {
  whr_lru_discard(&context->cache, whr_program_matches, filter);
}

void whr_program_discard_image(const whr_image *image) {
  is_closing_library = image->origin.library != NULL;
  whr_registry_visit(discard_in, &(whr_program_filter){.image = image});
  is_closing_library = false;
}

void whr_program_discard_if_stale(whr_context *context, const whr_plan *plan) {
  for (const whr_member *member = plan->members; member < plan->members + plan->count; member++)
    if (member->was_registered && !atomic_load(&member->image->registered)) {
      discard_in(context, &(whr_program_filter){.plan = plan});
      return;
    }
}
