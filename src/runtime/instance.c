// From a kernel to its program, and lending that program's driver kernels.
#include "runtime/exit.h"
#include "runtime/linker.h"
#include "runtime/program.h"
#include "runtime/variant.h"

#include <stdlib.h>

/// Where a kernel is in a program.
typedef struct location {
  whr_plan *plan;
  whr_program *spare;
  size_t member, signature;
} location;

const whr_placement *whr_kernel_placement(const whr_kernel *kernel, const whr_device *device) {
  for (; device; device = device->info.parent)
    for (size_t i = 0; i < kernel->placement_count; i++)
      if (kernel->placements[i].device == device) return &kernel->placements[i];
  return NULL;
}

static whr_status locate_in_bundle(const whr_kernel *kernel, const whr_device *device,
                                   location *out_location) {
  const whr_placement *place = whr_kernel_placement(kernel, device);
  if (!place)
    return whr_fail(WHR_ERROR_NO_VARIANT, "its bundle does not have it for " WHR_DEVICE_FORMAT,
                    WHR_DEVICE_ARGS(device));
  whr_refs_add(&place->program->plan->refs);
  *out_location = (location){place->program->plan, place->program, place->member, place->signature};
  return WHR_OK;
}

static whr_status locate(const whr_kernel *kernel, const whr_device *device, bool portable,
                         location *out_location) {
  if (kernel->bundle) return locate_in_bundle(kernel, device, out_location);
  const whr_definition *definition;
  WHR_TRY(whr_variant_choose_for(kernel, device, kernel->recipe, portable, &definition));
  const whr_module root = {.image = kernel->image, definition->variant, kernel->recipe};
  whr_plan *plan;
  WHR_TRY(whr_link(device, 1, &root, &(whr_offer){0}, &plan));
  *out_location = (location){plan, NULL, whr_plan_find_member(plan, 0),
                             (size_t)(definition->signature - root.variant->kernels)};
  return WHR_OK;
}

whr_status whr_kernel_plan(const whr_kernel *kernel, const whr_device *device,
                           whr_plan **out_plan) {
  location found;
  WHR_TRY(locate(kernel, device, false, &found));
  *out_plan = found.plan;
  return WHR_OK;
}

// `out_location->plan` is not kept.
static whr_status acquire(whr_context *context, whr_device *device, const whr_kernel *kernel,
                          bool pin, location *out_location, whr_lru_entry **out_entry) {
  for (bool portable = false;; portable = true) {
    WHR_TRY(locate(kernel, device, portable, out_location));
    whr_plan *plan = out_location->plan;
    whr_status status =
        whr_program_acquire(context, device, plan, out_location->spare, pin, out_entry);
    // An image that was unregistered meanwhile found no entry to drop.
    if (!kernel->bundle) whr_program_discard_if_stale(context, plan);
    bool again = !portable && !kernel->bundle &&
                 whr_variant_may_fall_back(status, kernel, plan->members->variant, device);
    whr_plan_release(plan);
    if (!again) return status;
  }
}

static whr_status create_instance(whr_program *program, location where, whr_instance **home,
                                  whr_instance **out_instance) {
  whr_context *context = program->context;
  const whr_variant *variant = program->plan->members[where.member].variant;
  const whr_signature *signature = &variant->kernels[where.signature];
  char *name = whr_plan_kernel_name(program->plan, where.member, signature->name);
  if (!name) return whr_fail_no_memory();
  whr_plugin_kernel *handle;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  whr_status status =
      whr_call(context, kernel_create, program->driver.handle, name, &handle, &info);
  free(name);
  WHR_TRY(status);

  bool agrees = signature->count_unknown || info.arg_count == signature->param_count;
  whr_instance *instance =
      agrees ? calloc(1, sizeof *instance + info.arg_count * sizeof(whr_arg_memo)) : NULL;
  if (!instance) {
    context->plugin->kernel_destroy(handle);
    if (agrees) return whr_fail_no_memory();
    return whr_fail(WHR_ERROR_INVALID_IMAGE,
                    "the image gives it %zu arguments, but the driver built it with %zu",
                    signature->param_count, info.arg_count);
  }
  instance->handle = handle;
  instance->program = program;
  instance->home = home;
  whr_checker_init(&instance->checker, program->device, variant, signature, &info,
                   (whr_arg_memo *)(instance + 1));
  *out_instance = instance;
  return WHR_OK;
}

static whr_status take(whr_program *program, location where, whr_instance **out_instance) {
  whr_instance **home =
      &program->idle[program->plan->members[where.member].first_kernel + where.signature];
  whr_lock_take(&program->lock);
  whr_instance *instance = *out_instance = *home;
  if (instance) *home = instance->next_idle;
  whr_lock_drop(&program->lock);
  return instance ? WHR_OK : create_instance(program, where, home, out_instance);
}

// A driver may put off compiling a kernel until now.
static whr_status take_first(whr_program *program, location where, whr_instance **out_instance) {
  WHR_TRY(whr_exit_begin_build(program->device, false));
  whr_status status = take(program, where, out_instance);
  whr_exit_end_build(program->device);
  return status;
}

whr_status whr_instance_borrow(whr_context *context, whr_device *device, const whr_kernel *kernel,
                               bool pin, whr_instance **out_instance) {
  WHR_TRY(whr_context_check_alive(context));
  if (kernel->bundle && kernel->placements->program->context != context)
    return whr_fail(WHR_ERROR_INVALID_HANDLE, "its bundle is of another context");
  location where;
  whr_lru_entry *entry;
  WHR_TRY(acquire(context, device, kernel, pin, &where, &entry));

  whr_program *program = entry->value;
  whr_instance *instance;
  whr_status status = (kernel->origin->was_launched ? take : take_first)(program, where, &instance);
  if (status != WHR_OK) {
    whr_program_filter filter = {.device = device, .plan = program->plan};
    if (pin) whr_lru_unpin(&context->cache, whr_program_matches, &filter);
    whr_lru_release(&context->cache, entry);
    return status;
  }
  instance->entry = entry;
  instance->kernel_id = kernel->id;
  instance->epoch = 0;
  *out_instance = instance;
  return WHR_OK;
}

whr_status whr_instance_borrow_like(whr_lru_entry *entry, const whr_instance *model,
                                    whr_instance **out_instance) {
  whr_program *program = model->program;
  const whr_member *members = program->plan->members;
  size_t index = (size_t)(model->home - program->idle);
  location where = {.member = program->plan->count - 1};
  while (members[where.member].first_kernel > index) where.member--;
  where.signature = index - members[where.member].first_kernel;
  WHR_TRY(take(program, where, out_instance));
  whr_refs_add(&entry->refs);
  (*out_instance)->entry = entry;
  (*out_instance)->epoch = 0;
  return WHR_OK;
}

void whr_instance_return(whr_instance *instance) {
  whr_program *program = instance->program;
  whr_lru_entry *entry = instance->entry;
  whr_lock_take(&program->lock);
  LL_PREPEND2(*instance->home, instance, next_idle);
  whr_lock_drop(&program->lock);
  whr_lru_release(&program->context->cache, entry);
}
