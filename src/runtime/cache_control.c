// The public calls on a context's cache.
#include "base/settings.h"
#include "runtime/program.h"

whr_cache_limits whr_cache_limits_or_defaults(whr_cache_limits limits) {
  if (!limits.max_programs)
    limits.max_programs = whr_setting_get(WHR_SETTING_CACHE_MAX_PROGRAMS)->number;
  if (!limits.max_bytes) limits.max_bytes = whr_setting_get(WHR_SETTING_CACHE_MAX_BYTES)->number;
  return limits;
}

whr_status whr_context_set_cache_limits(whr_context *context, const whr_cache_limits *limits) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_cache_limits wanted;
  WHR_READ_STRUCT(wanted, limits);
  wanted = whr_cache_limits_or_defaults(wanted);
  whr_lru_set_limits(&context->cache, &wanted);
  return WHR_OK;
}

whr_status whr_context_get_cache_limits(whr_context *context, whr_cache_limits *out_limits) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_cache_limits limits = whr_lru_get_limits(&context->cache);
  return whr_write_struct(out_limits, limits);
}

whr_status whr_context_get_cache_stats(whr_context *context, whr_cache_stats *out_stats) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_cache_stats stats = whr_context_stats(context);
  return whr_write_struct(out_stats, stats);
}

typedef struct device_span {
  size_t count;
  whr_device **devices;
} device_span;

// `*device` alone, or all of the context's if it is NULL.
static whr_status span_devices(whr_context *context, whr_device **device, device_span *out_span) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  if (*device) WHR_TRY(whr_context_resolve_device(context, device));
  *out_span =
      *device ? (device_span){1, device} : (device_span){context->device_count, context->devices};
  return WHR_OK;
}

static whr_status warm(whr_context *context, whr_device *device, const whr_kernel *kernel, bool pin,
                       whr_kernel_build_info *out_info) {
  whr_instance *instance = NULL;
  whr_status status;
  whr_with_room(context, status, whr_instance_borrow(context, device, kernel, pin, &instance));
  if (status != WHR_OK) return whr_fail_in(status, WHR_KERNEL_FORMAT, WHR_KERNEL_ARGS(kernel));
  const whr_plugin_kernel_info *built = &instance->checker.built;
  uint32_t required = instance->checker.signature->required_sub_group; // no driver sees it in PTX
  if (out_info)
    *out_info = (whr_kernel_build_info){.format = instance->program->plan->members->variant->format,
                                        built->max_group_size,
                                        built->preferred_group_multiple,
                                        built->local_memory_size,
                                        built->private_memory_size,
                                        built->max_sub_group_size,
                                        built->max_sub_groups,
                                        required ? required : built->required_sub_group_size,
                                        built->required_sub_groups};
  whr_instance_return(instance);
  return WHR_OK;
}

whr_status whr_context_warm_kernel(whr_context *context, whr_device *device, whr_kernel *kernel) {
  device_span span;
  WHR_TRY(span_devices(context, &device, &span));
  WHR_CHECK_HANDLE(kernel, KERNEL);
  for (size_t d = 0; d < span.count; d++)
    WHR_TRY(warm(context, span.devices[d], kernel, false, NULL));
  return WHR_OK;
}

whr_status whr_context_warm_image(whr_context *context, whr_device *device, whr_image *image) {
  device_span span;
  WHR_TRY(span_devices(context, &device, &span));
  WHR_CHECK_HANDLE(image, IMAGE);
  // One kernel that cannot run must not leave the others cold.
  whr_failure first = {0};
  for (size_t d = 0; d < span.count; d++)
    for (size_t k = 0; k < image->kernel_count; k++)
      whr_failure_keep(&first, warm(context, span.devices[d], &image->kernels[k], false, NULL));
  return whr_failure_take(&first);
}

whr_status whr_context_get_build_info(whr_context *context, whr_device *device, whr_kernel *kernel,
                                      whr_kernel_build_info *out_info) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  WHR_CHECK_HANDLE(kernel, KERNEL);
  WHR_TRY(whr_context_resolve_device(context, &device));
  whr_kernel_build_info info;
  WHR_TRY(warm(context, device, kernel, false, &info));
  return whr_write_struct(out_info, info);
}

static bool unpin_one(whr_context *context, whr_program_filter filter) {
  return whr_lru_unpin(&context->cache, whr_program_matches, &filter);
}

// Several programs can hold a kernel, so the one that a pin would take now goes first. An image's
// own kernel may have had another then: its imports have changed, or its native code has failed.
static bool unpin(whr_context *context, const whr_device *device, const whr_kernel *kernel) {
  whr_plan *plan = NULL;
  bool found = whr_kernel_plan(kernel, device, &plan) == WHR_OK &&
               unpin_one(context, (whr_program_filter){.device = device, .plan = plan});
  whr_plan_release(plan);
  if (found || kernel != kernel->origin) return found;
  return unpin_one(context,
                   (whr_program_filter){.device = device, kernel->image, kernel, .plain = true});
}

whr_status whr_context_pin_kernel(whr_context *context, whr_device *device, whr_kernel *kernel) {
  device_span span;
  WHR_TRY(span_devices(context, &device, &span));
  WHR_CHECK_HANDLE(kernel, KERNEL);
  for (size_t d = 0; d < span.count; d++) {
    whr_status status = warm(context, span.devices[d], kernel, true, NULL);
    if (status == WHR_OK) continue;
    while (d--) unpin(context, span.devices[d], kernel);
    return status;
  }
  return WHR_OK;
}

whr_status whr_context_unpin_kernel(whr_context *context, whr_device *device, whr_kernel *kernel) {
  device_span span;
  WHR_TRY(span_devices(context, &device, &span));
  WHR_CHECK_HANDLE(kernel, KERNEL);
  bool any = false;
  for (size_t d = 0; d < span.count; d++) any |= unpin(context, span.devices[d], kernel);
  if (any) return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_VALUE, WHR_KERNEL_FORMAT " is not pinned there",
                  WHR_KERNEL_ARGS(kernel));
}

static whr_status evict(whr_context *context, const whr_program_filter *filter, size_t *out_count) {
  size_t count = whr_lru_evict(&context->cache, filter ? whr_program_matches : NULL, filter);
  if (out_count) *out_count = count;
  return WHR_OK;
}

whr_status whr_context_evict_kernel(whr_context *context, whr_device *device, whr_kernel *kernel,
                                    size_t *out_count) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  WHR_CHECK_HANDLE(kernel, KERNEL);
  if (device) WHR_TRY(whr_context_resolve_device(context, &device));
  return evict(context, &(whr_program_filter){.device = device, kernel->image, kernel}, out_count);
}

whr_status whr_context_evict_image(whr_context *context, whr_image *image, size_t *out_count) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  WHR_CHECK_HANDLE(image, IMAGE);
  return evict(context, &(whr_program_filter){.image = image}, out_count);
}

whr_status whr_context_evict_name(whr_context *context, whr_device *device, const char *name,
                                  size_t *out_count) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  WHR_CHECK_POINTER(name);
  if (device) WHR_TRY(whr_context_resolve_device(context, &device));
  return evict(context, &(whr_program_filter){.device = device, .name = name}, out_count);
}

whr_status whr_context_evict_all(whr_context *context, size_t *out_count) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  return evict(context, NULL, out_count);
}
