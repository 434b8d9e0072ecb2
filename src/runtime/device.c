// The public calls on platforms and devices.
#include "runtime/device.h"

#include "base/names.h"
#include "base/settings.h"

#include <string.h>

whr_status whr_platform_list(size_t capacity, whr_platform **out_platforms, size_t *out_count) {
  WHR_CHECK_LIST(capacity, out_platforms, out_count);
  const whr_inventory *inventory;
  WHR_TRY(whr_discover(&inventory));
  for (whr_platform *platform = inventory->platforms; platform; platform = platform->next)
    if (++*out_count <= capacity) *out_platforms++ = platform;
  return WHR_OK;
}

whr_status whr_platform_get_info(whr_platform *platform, whr_platform_info *out_info) {
  WHR_CHECK_TAG(platform, PLATFORM);
  return whr_write_struct(out_info, platform->info);
}

whr_status whr_device_list(whr_platform *platform, size_t capacity, whr_device **out_devices,
                           size_t *out_count) {
  WHR_CHECK_LIST(capacity, out_devices, out_count);
  if (platform) WHR_CHECK_HANDLE(platform, PLATFORM);
  const whr_inventory *inventory;
  WHR_TRY(whr_discover(&inventory));
  for (whr_device *device = inventory->devices; device; device = device->next)
    if ((!platform || device->info.platform == platform) && ++*out_count <= capacity)
      *out_devices++ = device;
  return WHR_OK;
}

whr_status whr_device_get_info(whr_device *device, whr_device_info *out_info) {
  WHR_CHECK_TAG(device, DEVICE);
  return whr_write_struct(out_info, device->info);
}

whr_status whr_device_get_free_memory(whr_device *device, uint64_t *out_size) {
  WHR_CLEAR_OUT(out_size);
  WHR_CHECK_HANDLE(device, DEVICE);
  if (!device->plugin->device_get_free_memory)
    return whr_fail(WHR_ERROR_UNSUPPORTED, WHR_DEVICE_FORMAT " does not tell its free memory",
                    WHR_DEVICE_ARGS(device));
  return device->plugin->device_get_free_memory(device->desc.handle, out_size);
}

whr_status whr_skipped_list(size_t capacity, whr_skipped *out_skipped, size_t *out_count) {
  WHR_CHECK_LIST(capacity, out_skipped, out_count);
  const whr_inventory *inventory;
  WHR_TRY(whr_discover(&inventory));
  for (const whr_skip *skip = inventory->skips; skip; skip = skip->next)
    if (++*out_count <= capacity) *out_skipped++ = skip->skipped;
  return WHR_OK;
}

// A vendor's own back end launches faster than its OpenCL, and has more kinds of memory.
static int score(const whr_device_info *device) {
  int type = device->type == WHR_DEVICE_GPU ? 2 : device->type == WHR_DEVICE_CPU ? 0 : 1;
  return type * 4 + (strcmp(device->backend, "opencl") != 0) * 2 +
         ((device->formats & WHR_FORMAT_SPIRV) != 0);
}

static void explain_no_device(const whr_inventory *inventory, const char *selector) {
  const whr_setting *setting = whr_setting_get(WHR_SETTING_DEVICE_SELECTOR);
  whr_error_set("no usable device");
  if (selector && *selector) whr_error_append(" matches '%s'", selector);
  if (*setting->text) whr_error_append(" under %s='%s'", setting->variable, setting->text);
  if (!inventory->backends)
    whr_error_append("\n  there is no plugin in '%s' or WHERRY_PLUGIN_PATH", whr_backend_folder());
  for (const whr_device *device = inventory->devices; device; device = device->next)
    whr_error_append("\n  there is the %s " WHR_DEVICE_FORMAT,
                     whr_device_type_name(device->info.type), WHR_DEVICE_ARGS(device));
  for (const whr_skip *skip = inventory->skips; skip; skip = skip->next) {
    whr_error_append("\n  skipped %s", skip->skipped.backend);
    if (skip->skipped.device) whr_error_append(" '%s'", skip->skipped.device);
    whr_error_append(": %s", skip->skipped.reason);
  }
}

whr_status whr_device_select(const char *selector, whr_device **out_device) {
  WHR_CLEAR_OUT(out_device);
  const whr_inventory *inventory;
  WHR_TRY(whr_discover(&inventory));
  whr_selector parsed;
  whr_status status =
      whr_inventory_parse_selector(inventory, selector, WHR_ERROR_INVALID_VALUE, &parsed);
  if (status != WHR_OK) return whr_fail_in(status, "selector '%s'", selector ? selector : "");

  for (whr_device *device = inventory->devices; device; device = device->next)
    if (whr_selector_accepts(&parsed, &device->info) &&
        (!*out_device || score(&device->info) > score(&(*out_device)->info)))
      *out_device = device;
  whr_selector_free(&parsed);
  if (*out_device) return WHR_OK;
  explain_no_device(inventory, selector);
  return WHR_ERROR_NO_DEVICE;
}
