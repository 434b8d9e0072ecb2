// Builds the inventory of platforms, devices and skipped back ends, once.
#include "base/hash.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/trace.h"
#include "runtime/device.h"
#include "runtime/exit.h"
#include "runtime/identity.h"
#include "runtime/stats.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// A selector may name these without their plugin. All but the first three are other runtimes',
// which a ONEAPI_DEVICE_SELECTOR meant for those may hold.
static const char *const known_backends[] = {"opencl", "level_zero", "cuda",
                                             "hip",    "native_cpu", "offload"};

// Written once, under `pthread_once`.
static whr_inventory found;
static whr_failure failure;

static bool has_plugin(const whr_inventory *inventory, whr_text name) {
  const whr_backend *backend = inventory->backends;
  while (backend && !whr_text_is(name, backend->name)) backend = backend->next;
  return backend != NULL;
}

static const char *known_backend(whr_text name) {
  for (size_t i = 0; i < sizeof known_backends / sizeof *known_backends; i++)
    if (whr_text_is(name, known_backends[i])) return known_backends[i];
  return NULL;
}

whr_status whr_inventory_parse_selector(const whr_inventory *inventory, const char *string,
                                        whr_status bad_status, whr_selector *out_selector) {
  WHR_TRY(whr_selector_parse(string, bad_status, out_selector));
  for (size_t i = 0; i < out_selector->term_count; i++) {
    whr_text name = out_selector->terms[i].backend;
    if (whr_text_is(name, "*") || known_backend(name) || has_plugin(inventory, name)) continue;
    whr_selector_free(out_selector);
    return whr_fail(
        bad_status,
        "'%.*s' is no back end: expected *, opencl, level_zero, cuda or a plugin's name", name.size,
        name.data);
  }
  return WHR_OK;
}

// The reason is the thread's error message.
static whr_status skip(const char *backend, const char *device) {
  whr_log(WHR_LOG_INFO, "skipped %s: %s", device ? device : backend, whr_error_message());
  whr_skip *entry = calloc(1, sizeof *entry);
  if (!entry) return whr_fail_no_memory();
  entry->skipped = (whr_skipped){backend, device, strdup(whr_error_message())};
  LL_APPEND(found.skips, entry);
  return entry->skipped.reason ? WHR_OK : whr_fail_no_memory();
}

static whr_platform *platform_of(const whr_backend *backend, const whr_platform_info *identity) {
  whr_platform *platform;
  LL_SEARCH_SCALAR(found.platforms, platform, identity, identity);
  if (platform) return platform;
  platform = calloc(1, sizeof *platform);
  if (!platform) return NULL;
  platform->tag = WHR_TAG_PLATFORM;
  platform->identity = identity;
  whr_struct_adopt(&platform->info, sizeof platform->info, identity);
  platform->info.backend = backend->name;
  if (!platform->info.extensions) platform->info.extensions = "";
  if (!platform->info.profile) platform->info.profile = "";
  LL_APPEND(found.platforms, platform);
  return platform;
}

static const char *why_unusable(const whr_device *device) {
  const whr_device_info *info = &device->info;
  size_t pattern = device->desc.max_fill_pattern;
  if (device->desc.unusable) return device->desc.unusable;
  if (!device->desc.platform || !info->name || !info->vendor || !info->driver_version ||
      !info->architecture || !pattern || (pattern & (pattern - 1)))
    return "its plugin describes it incompletely";
  return NULL;
}

const char *whr_device_adopt(whr_device *device, const whr_plugin *plugin,
                             const whr_plugin_device_desc *desc) {
  static _Atomic uint32_t next_id;
  *device = (whr_device){.tag = WHR_TAG_DEVICE, .id = next_id++, .plugin = plugin};
  whr_struct_adopt(&device->desc, sizeof device->desc, desc);
  whr_device_info *info = &device->info;
  whr_struct_adopt(info, sizeof *info, device->desc.info);
  if (!info->version) info->version = "";
  if (!info->extensions) info->extensions = "";
  if (!info->opencl_c) info->opencl_c = "";
  if (!info->language) info->language = "";
  if (plugin->device_get_free_memory) info->traits |= WHR_TRAIT_TELLS_FREE_MEMORY;
  if (!plugin->device_partition) info->partition_kinds = info->domains = info->max_sub_devices = 0;
  return why_unusable(device);
}

static whr_status add_device(const whr_backend *backend, const whr_device *described) {
  whr_platform *platform = platform_of(backend, described->desc.platform);
  whr_device *device = platform ? malloc(sizeof *device) : NULL;
  if (!device) return whr_fail_no_memory();
  *device = *described;
  device->root = device;
  device->info.platform = platform;
  LL_APPEND(found.devices, device);
  whr_log(WHR_LOG_INFO, "found " WHR_DEVICE_FORMAT, WHR_DEVICE_ARGS(device));
  return WHR_OK;
}

static whr_status add_devices(whr_backend *backend, const whr_selector *selector) {
  if (!whr_selector_may_accept(selector, backend->name)) return WHR_OK;
  if (whr_backend_load(backend) != WHR_OK) return skip(backend->name, NULL);
  uint32_t index = 0;
  for (size_t i = 0; i < backend->plugin.device_count; i++) {
    whr_device device;
    const char *reason = whr_device_adopt(&device, &backend->plugin, backend->plugin.devices[i]);
    if (reason) {
      whr_error_set("%s", reason);
      WHR_TRY(skip(backend->name, device.info.name ? device.info.name : "a device"));
      continue;
    }
    device.info.backend = backend->name;
    device.info.index = index++;
    if (whr_selector_accepts(selector, &device.info)) WHR_TRY(add_device(backend, &device));
  }
  return WHR_OK;
}

// A back end that the user asks for by name deserves a reason even if it has no plugin.
static whr_status skip_missing(const whr_selector_term *term) {
  const char *name = known_backend(term->backend);
  if (term->discards || !name || has_plugin(&found, term->backend)) return WHR_OK;
  const whr_skip *earlier;
  LL_SEARCH_SCALAR(found.skips, earlier, skipped.backend, name);
  if (earlier) return WHR_OK;
  whr_error_set("there is no libwherry-%s.so in '%s' or WHERRY_PLUGIN_PATH", name,
                whr_backend_folder());
  return skip(name, NULL);
}

static whr_status discover(void) {
  WHR_TRY(whr_settings_load());
  WHR_TRY(whr_stats_prepare());
  WHR_TRY(whr_trace_open());
  whr_backend_distrust_caller();
  whr_identity_prepare();
  WHR_TRY(whr_backend_find_all(&found.backends));
  const whr_setting *setting = whr_setting_get(WHR_SETTING_DEVICE_SELECTOR);
  whr_selector selector;
  whr_status status =
      whr_inventory_parse_selector(&found, setting->text, WHR_ERROR_INVALID_SETTING, &selector);
  if (status != WHR_OK) return whr_fail_in(status, "%s='%s'", setting->variable, setting->text);

  for (whr_backend *backend = found.backends; backend && !status; backend = backend->next)
    status = add_devices(backend, &selector);
  for (size_t i = 0; i < selector.term_count && !status; i++)
    status = skip_missing(&selector.terms[i]);
  whr_selector_free(&selector);
  whr_exit_note_drivers();
  return status;
}

static void discover_once(void) { whr_failure_keep(&failure, discover()); }

whr_status whr_discover(const whr_inventory **out_inventory) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  *out_inventory = &found;
  WHR_CHECK_PROCESS();
  whr_fork_note_use();
  pthread_once(&once, discover_once);
  return whr_failure_raise(&failure);
}
