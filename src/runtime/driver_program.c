#include "runtime/driver_program.h"

#include "base/log.h"
#include "base/names.h"
#include "cache/disk_folder.h"
#include "runtime/build_key.h"
#include "runtime/context.h"
#include "runtime/expected_kernels.h"
#include "runtime/identity.h"
#include "runtime/saving.h"

#include <wherry/disk_cache.h>

#include <stdio.h>
#include <stdlib.h>

static whr_status call_driver(whr_context *context, whr_device *device,
                              const whr_plugin_build *build, whr_driver_program *out_program) {
  *out_program = (whr_driver_program){0};
  for (size_t i = 0; i < build->module_count; i++) out_program->size += build->modules[i].size;
  return context->plugin->program_build(context->handle, device->desc.handle, build,
                                        &out_program->handle, &out_program->size);
}

static bool make_key(const whr_device *device, const whr_plugin_build *build,
                     whr_saving_request *request) {
  if (!whr_disk_is_on() || build->modules->format == WHR_FORMAT_NATIVE) return false;
  if (whr_identity_get(device, &request->key, &request->sampled) == WHR_OK &&
      whr_build_key_add(&request->key, build) == WHR_OK)
    return true;
  whr_log(WHR_LOG_INFO, "disk cache: not used for this build: %s", whr_error_message());
  return false;
}

// Whatever status the driver gives is a miss. If the trouble is real, the build meets it too.
static whr_status load(whr_context *context, whr_device *device, const whr_plugin_build *build,
                       const whr_plugin_module *binary, whr_driver_program *out_program) {
  whr_plugin_build reload = *build;
  reload.module_count = 1;
  reload.modules = binary;
  WHR_TRY(call_driver(context, device, &reload, out_program));
  whr_status status = whr_expected_kernels_check(context->plugin, out_program->handle, build);
  if (status != WHR_OK) context->plugin->program_destroy(out_program->handle);
  out_program->from_disk = status == WHR_OK;
  return status;
}

typedef enum lookup { MISS, HIT, REFUSED } lookup;

static lookup find_or_claim(whr_context *context, whr_device *device, const whr_plugin_build *build,
                            whr_saving_request *request, whr_driver_program *out_program) {
  size_t size = 0;
  void *data = whr_disk_get_or_claim(&request->key, &size, &request->claim);
  if (!data) return MISS;
  whr_status status = whr_sampled_check(request->sampled, data, &size)
                          ? load(context, device, build,
                                 &(whr_plugin_module){WHR_FORMAT_NATIVE, data, size}, out_program)
                          : whr_fail(WHR_ERROR_UNSUPPORTED,
                                     "its compiler's files have changed since it was written");
  free(data);
  whr_disk_name name = whr_disk_name_of(&request->key, WHR_DISK_ENTRY);
  if (status == WHR_OK) {
    whr_log(WHR_LOG_INFO, "disk cache: loaded %s", name.text);
    return HIT;
  }
  whr_log(WHR_LOG_WARNING, "disk cache: cannot use %s: %s", name.text, whr_error_message());
  whr_disk_remove(&request->key);
  return REFUSED;
}

static void write_label(const whr_device *device, const whr_plugin_build *build,
                        const char *subject, char out_label[WHR_SAVING_MAX_LABEL]) {
  (void)snprintf(out_label, WHR_SAVING_MAX_LABEL, "%s with %.*s, for %s (%s)",
                 whr_format_name(build->modules->format), WHR_SAVING_MAX_LABEL / 2, subject,
                 device->info.name, device->info.backend);
}

whr_status whr_driver_program_create(whr_context *context, whr_device *device,
                                     const whr_plugin_build *build, bool cacheable,
                                     const char *subject, whr_driver_program *out_program) {
  whr_saving_request request = {.plugin = context->plugin, .context = context->handle};
  cacheable = cacheable && make_key(device, build, &request);
  // After a refusal, look again: that takes the claim, or finds what another process has healed.
  lookup found = cacheable ? find_or_claim(context, device, build, &request, out_program) : MISS;
  if (found == REFUSED) found = find_or_claim(context, device, build, &request, out_program);
  if (found == HIT) return WHR_OK;
  if (cacheable) whr_saving_start_note(request.sampled);
  whr_status status = whr_context_note(context, call_driver(context, device, build, out_program));
  if (status != WHR_OK || !cacheable) {
    whr_disk_unclaim(request.claim);
    return status;
  }
  request.program = out_program->handle;
  write_label(device, build, subject, request.label);
  whr_saving_start(&request);
  return WHR_OK;
}

void whr_driver_program_destroy(whr_context *context, whr_driver_program *program) {
  whr_saving_destroy_program(context->plugin, program->handle);
}

whr_status whr_disk_cache_check(whr_device *device) {
  WHR_CHECK_HANDLE(device, DEVICE);
  if (whr_disk_path() && !whr_disk_is_on())
    return whr_fail(WHR_ERROR_UNSUPPORTED, "the disk cache is turned off");
  WHR_TRY(whr_disk_check_folder());
  return whr_identity_get(device, &(whr_disk_key){0}, &(whr_sampled *){NULL});
}

void whr_disk_cache_flush(void) { whr_saving_finish(); }
