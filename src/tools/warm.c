// Warming goes through the very calls that a launch makes, so that it cannot arrive at other keys.
#include "tools/warm.h"

#include "base/file.h"
#include "base/list.h"
#include "base/settings.h"
#include "cache/disk_folder.h"
#include "tools/json.h"
#include "tools/linked.h"
#include "tools/scan.h"
#include "tools/tool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <wherry/wherry.h>

typedef struct job {
  whr_list files, units, kernels;
  bool json;
} job;

typedef struct outcome {
  uint64_t built, found, lost; // programs
  uint64_t skipped, failed;    // kernels
} outcome;

typedef struct source_file {
  job *all;
  const char *path;
} source_file;

// As a unit, since the images of one file serve each other's imports before those of another do.
static whr_status add_image(const unsigned char *data, size_t offset, size_t size, void *user) {
  source_file *from = user;
  job *all = from->all;
  whr_image *image;
  whr_image_info info = {.struct_size = sizeof info};
  WHR_TRY(whr_list_reserve(&all->units, 1));
  whr_unit *unit = malloc(sizeof *unit);
  if (!unit) return whr_fail_no_memory();
  *unit = (whr_unit){sizeof *unit, data + offset, size, .name = from->path, .library = from->path};
  all->units.items[all->units.count++] = unit;
  WHR_TRY(tool_from_library(whr_unit_get_image(unit, &image)));
  WHR_TRY(tool_from_library(whr_image_get_info(image, &info)));
  WHR_TRY(whr_list_reserve(&all->kernels, info.kernel_count));
  for (size_t k = 0; k < info.kernel_count; k++) {
    whr_kernel *kernel;
    WHR_TRY(tool_from_library(whr_image_get_kernel_at(image, k, &kernel)));
    WHR_TRY(whr_list_push(&all->kernels, kernel));
  }
  return WHR_OK;
}

static whr_status add_file(job *all, const char *path) {
  void *data;
  size_t size;
  WHR_TRY(whr_file_read(path, &data, &size));
  whr_status status = scan_each(data, size, add_image, &(source_file){all, path});
  free(data);
  return status == WHR_OK ? status : whr_fail_in(status, "'%s'", path);
}

static whr_cache_stats stats_of(whr_context *context) {
  whr_cache_stats stats = {.struct_size = sizeof stats};
  (void)whr_context_get_cache_stats(context, &stats);
  return stats;
}

static void print_progress(const job *all, size_t index, const char *what, const char *detail) {
  whr_kernel_info info = {.struct_size = sizeof info, .name = ""};
  (void)whr_kernel_get_info(all->kernels.items[index], &info);
  (void)fprintf(stderr, "[%zu/%zu] %s ", index + 1, all->kernels.count, what);
  tool_print_text(stderr, info.name);
  (void)fprintf(stderr, "%s%s\n", *detail ? ": " : "", detail);
}

static void warm_kernel(const job *all, size_t index, whr_context *context, bool cached,
                        outcome *total) {
  whr_kernel *kernel = all->kernels.items[index];
  whr_cache_stats before = stats_of(context);
  whr_status status = whr_context_warm_kernel(context, NULL, kernel);
  whr_cache_stats after = stats_of(context);
  if (status != WHR_OK) {
    // A program may well hold kernels for other devices.
    bool unsuited = status == WHR_ERROR_NO_VARIANT || status == WHR_ERROR_UNSUPPORTED;
    ++*(unsuited ? &total->skipped : &total->failed);
    print_progress(all, index, unsuited ? "skipped" : "failed", whr_last_error());
  } else if (after.disk_hits > before.disk_hits) {
    total->found++;
    print_progress(all, index, "found", "");
  } else if (after.builds > before.builds) {
    total->built++;
    print_progress(all, index, "built", "");
    if (cached) whr_disk_cache_flush();
  }
}

// A write that fails is silent, and a later one may evict an earlier. So load them all once more.
static uint64_t count_lost(const job *all, whr_context *context) {
  uint64_t lost = 0;
  (void)whr_context_evict_all(context, NULL);
  for (size_t k = 0; k < all->kernels.count; k++) {
    uint64_t before = stats_of(context).builds;
    whr_kernel_build_info info = {.struct_size = sizeof info};
    if (whr_context_get_build_info(context, NULL, all->kernels.items[k], &info) == WHR_OK &&
        info.format != WHR_FORMAT_NATIVE)
      lost += stats_of(context).builds - before;
  }
  return lost;
}

static void report(const whr_device_info *info, bool cached, const outcome *total, bool json) {
  if (!json) {
    printf("%s:%u: %" PRIu64 " built, %" PRIu64 " already cached; %" PRIu64
           " kernels skipped, %" PRIu64 " failed\n",
           info->backend, info->index, total->built, total->found, total->skipped, total->failed);
    (void)fflush(stdout); // main reports a failure
    return;
  }
  json_open(NULL, '{');
  json_string("backend", info->backend);
  json_number("index", info->index);
  json_bool("cached", cached);
  json_number("built", total->built);
  json_number("found", total->found);
  json_number("not_kept", total->lost);
  json_number("skipped", total->skipped);
  json_number("failed", total->failed);
  json_close('}');
}

// Sets `*suited` if the device can run any of the kernels.
static int warm_device(const job *all, whr_device *device, bool *suited) {
  whr_device_info info = {.struct_size = sizeof info};
  whr_context_desc desc = {.struct_size = sizeof desc, .device_count = 1, .devices = &device};
  whr_context *context;
  if (whr_device_get_info(device, &info) != WHR_OK || whr_context_create(&desc, &context) != WHR_OK)
    return tool_fail("%s", whr_last_error());
  (void)fprintf(stderr, "warming %s:%u ", info.backend, info.index);
  tool_print_text(stderr, info.name);
  bool cached = whr_disk_cache_check(device) == WHR_OK;
  if (!cached) (void)fprintf(stderr, ", in its driver's cache only: %s", whr_last_error());
  (void)fputc('\n', stderr);

  outcome total = {0};
  for (size_t k = 0; k < all->kernels.count; k++) warm_kernel(all, k, context, cached, &total);
  if (cached && total.built) total.lost = count_lost(all, context);
  whr_context_release(context);
  report(&info, cached, &total, all->json);
  *suited |= total.skipped < all->kernels.count;
  if (total.lost)
    return tool_fail("%" PRIu64 " of the programs did not stay in '%s'; WHERRY_LOG=info says why",
                     total.lost, whr_disk_path());
  return total.failed ? tool_fail("%" PRIu64 " of the kernels failed", total.failed) : TOOL_OK;
}

static int warm_devices(const job *all) {
  whr_device **devices, *any;
  size_t count;
  if (whr_device_select(NULL, &any) != WHR_OK) return tool_fail("%s", whr_last_error());
  if (tool_list_devices(&devices, &count) != WHR_OK) return tool_fail("%s", whr_error_message());
  int code = TOOL_OK;
  bool suited = !all->kernels.count;
  if (all->json) json_open(NULL, '{');
  if (all->json) json_open("devices", '[');
  for (size_t i = 0; i < count; i++)
    if (warm_device(all, devices[i], &suited) != TOOL_OK) code = TOOL_FAILED;
  if (all->json) json_close(']');
  if (all->json) json_close('}');
  free(devices);
  return suited || code ? code : tool_fail("no device can run any of the kernels");
}

static whr_status check_folder(void) {
  const whr_setting *setting = whr_setting_get(WHR_SETTING_DISK_CACHE);
  if (!setting->number)
    return whr_fail(WHR_ERROR_UNSUPPORTED, "%s='%s' turns the disk cache off", setting->variable,
                    setting->text);
  int folder;
  WHR_TRY(whr_disk_open(true, &folder));
  close(folder);
  return WHR_OK;
}

// A program may have all its kernels in its libraries, and they may hold other runtimes' code.
static whr_status add_files(job *all, size_t count, char *const *paths) {
  size_t named;
  WHR_TRY(tool_list_linked(count, paths, &all->files, &named));
  for (size_t i = 0; i < all->files.count; i++) {
    whr_status status = add_file(all, all->files.items[i]);
    if (status == WHR_OK || status == WHR_ERROR_NO_KERNEL) continue;
    if (i < named) return status;
    (void)fputs("passing over ", stderr);
    tool_print_text(stderr, whr_error_message());
    (void)fputc('\n', stderr);
  }
  if (all->units.count) return WHR_OK;
  return whr_fail(WHR_ERROR_NO_KERNEL, "'%s' holds no fat binary, and nor %s", paths[0],
                  count > 1 ? "do the other files or their libraries"
                            : "does a library that it links");
}

int tool_warm(size_t count, char *const *paths, bool json) {
  job all = {.json = json};
  // Every image is registered before the first build, as a kernel may import from any of them.
  whr_status status = add_files(&all, count, paths);
  if (status == WHR_OK) status = check_folder();
  int code = status == WHR_OK ? warm_devices(&all) : tool_fail("%s", whr_error_message());
  for (size_t i = 0; i < all.kernels.count; i++) whr_kernel_release(all.kernels.items[i]);
  for (size_t i = 0; i < all.units.count; i++) {
    whr_unit_unload(all.units.items[i]);
    free(all.units.items[i]);
  }
  for (size_t i = 0; i < all.files.count; i++) free(all.files.items[i]);
  whr_list_free(&all.kernels);
  whr_list_free(&all.units);
  whr_list_free(&all.files);
  return code;
}
