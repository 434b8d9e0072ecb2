#include "runtime/backend.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/text.h"
#include "runtime/handle.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static const char prefix[] = "libwherry-", suffix[] = ".so";
static char installed_folder[PATH_MAX];

// At load time, since the library's path may be relative and the program may change folder later.
__attribute__((constructor)) static void find_installed_folder(void) {
  Dl_info self;
  char path[PATH_MAX];
  if (!dladdr(installed_folder, &self) || !realpath(self.dli_fname, path)) return;
  int length = (int)(strrchr(path, '/') - path);
  if (snprintf(installed_folder, PATH_MAX, "%.*s/wherry", length, path) >= PATH_MAX)
    installed_folder[0] = '\0';
}

const char *whr_backend_folder(void) { return installed_folder; }

void whr_backend_distrust_caller(void) {
  static const char *const variables[] = {
      "OCL_ICD_VENDORS",   "OCL_ICD_FILENAMES",     "OPENCL_VENDOR_PATH",   "OPENCL_LAYERS",
      "OPENCL_LAYER_PATH", "ZE_ENABLE_ALT_DRIVERS", "CUDA_INJECTION64_PATH"};
  for (size_t i = 0; getauxval(AT_SECURE) && i < sizeof variables / sizeof *variables; i++)
    unsetenv(variables[i]);
}

// Unlike `alphasort`, it is the same in every locale.
static int by_name(const struct dirent **left, const struct dirent **right) {
  return strcmp((*left)->d_name, (*right)->d_name);
}

static int is_plugin(const struct dirent *file) {
  size_t length = strlen(file->d_name);
  return length > strlen(prefix) + strlen(suffix) &&
         strncmp(file->d_name, prefix, strlen(prefix)) == 0 &&
         strcmp(file->d_name + length - strlen(suffix), suffix) == 0;
}

static whr_status add_backend(whr_backend **backends, const char *folder, const char *file) {
  whr_text name = {file + strlen(prefix), (int)(strlen(file) - strlen(prefix) - strlen(suffix))};
  whr_backend *backend;
  LL_FOREACH (*backends, backend) {
    if (whr_text_is(name, backend->name)) return WHR_OK;
  }
  backend = calloc(1, sizeof *backend);
  if (!backend) return whr_fail_no_memory();
  LL_APPEND(*backends, backend);
  backend->name = strndup(name.data, (size_t)name.size);
  if (!backend->name || asprintf(&backend->path, "%s/%s", folder, file) < 0)
    return whr_fail_no_memory();
  return WHR_OK;
}

static whr_status scan_folder(whr_backend **backends, const char *folder) {
  struct dirent **files = NULL;
  int count = scandir(folder, &files, is_plugin, by_name);
  if (count < 0 && errno == ENOMEM) return whr_fail_no_memory();
  // As in PATH, a folder that is not there is no error.
  if (count < 0) whr_log(WHR_LOG_WARNING, "cannot look for plugins in '%s': %m", folder);
  whr_status status = WHR_OK;
  for (int i = 0; i < count; i++) {
    if (status == WHR_OK) status = add_backend(backends, folder, files[i]->d_name);
    free(files[i]);
  }
  free(files);
  return status;
}

static whr_status scan_path(whr_backend **backends, bool absolute) {
  whr_text rest = whr_text_of(whr_setting_get(WHR_SETTING_PLUGIN_PATH)->text), piece;
  while (rest.size) {
    whr_text_cut(&rest, ':', &piece);
    // Unlike in PATH, an empty entry is not the working folder.
    if (!piece.size || (*piece.data == '/') != absolute) continue;
    char *folder = strndup(piece.data, (size_t)piece.size);
    whr_status status = folder ? scan_folder(backends, folder) : whr_fail_no_memory();
    free(folder);
    WHR_TRY(status);
  }
  return WHR_OK;
}

whr_status whr_backend_find_all(whr_backend **out_backends) {
  WHR_TRY(scan_path(out_backends, true));
  WHR_TRY(scan_folder(out_backends, installed_folder));
  // Only so that they are skipped with a reason, and last, so that they hide no other.
  return scan_path(out_backends, false);
}

static whr_status check_entries(const whr_plugin *plugin) {
#define REQUIRE(entry)                                                                             \
  if (!plugin->entry) return whr_fail(WHR_ERROR_DRIVER, "its table lacks " #entry)
  REQUIRE(device_count);
  REQUIRE(devices);
  REQUIRE(context_create);
  REQUIRE(context_destroy);
  REQUIRE(memory_alloc);
  REQUIRE(memory_free);
  REQUIRE(program_build);
  REQUIRE(program_get_binary);
  REQUIRE(program_destroy);
  REQUIRE(kernel_create);
  REQUIRE(kernel_set_allocations);
  REQUIRE(kernel_destroy);
  REQUIRE(stream_create);
  REQUIRE(stream_destroy);
  REQUIRE(stream_launch);
  REQUIRE(stream_copy);
  REQUIRE(stream_fill);
  REQUIRE(stream_mark);
  REQUIRE(stream_wait_event);
  REQUIRE(stream_flush);
  REQUIRE(event_wait);
  REQUIRE(event_query);
  REQUIRE(event_get_times);
  REQUIRE(event_destroy);
  if (plugin->graph_create || plugin->stream_run_graph) {
    REQUIRE(graph_create);
    REQUIRE(stream_run_graph);
    REQUIRE(graph_destroy);
  }
  if (plugin->native_describe) REQUIRE(native_get);
  if (plugin->native_memory_get_size || plugin->native_memory_create) {
    REQUIRE(native_memory_copy);
    REQUIRE(native_memory_release);
  }
  if (plugin->native_get_code) {
    REQUIRE(native_retain);
    REQUIRE(native_release);
  }
#undef REQUIRE
  return WHR_OK;
}

static whr_status adopt_table(whr_backend *backend, const whr_plugin *table) {
  whr_struct_adopt(&backend->plugin, sizeof backend->plugin, table);
  if (!table) return whr_fail(WHR_ERROR_DRIVER, "it gave no table");
  if (backend->plugin.abi_version != WHR_PLUGIN_ABI_VERSION)
    return whr_fail(WHR_ERROR_DRIVER, "it has plugin ABI version %u, and this Wherry has %d",
                    backend->plugin.abi_version, WHR_PLUGIN_ABI_VERSION);
  return check_entries(&backend->plugin);
}

whr_status whr_backend_load(whr_backend *backend) {
  static const whr_plugin_host host = {sizeof host, WHR_PLUGIN_ABI_VERSION, WHR_PLUGIN_ABI_REVISION,
                                       whr_error_report, whr_log};
  if (*backend->path != '/')
    return whr_fail(WHR_ERROR_INVALID_SETTING,
                    "%s depends on the working folder: WHERRY_PLUGIN_PATH takes absolute paths",
                    backend->path);
  whr_log(WHR_LOG_DEBUG, "loading %s", backend->path);
  void *library = dlopen(backend->path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return whr_fail(WHR_ERROR_DRIVER, "cannot load its plugin: %s", dlerror());
  whr_plugin_init_fn init = (whr_plugin_init_fn)dlsym(library, "whr_plugin_init");
  if (!init) return whr_fail(WHR_ERROR_DRIVER, "%s has no whr_plugin_init", backend->path);

  const whr_plugin *table = NULL;
  whr_error_set("its plugin failed to start, and gave no reason");
  WHR_TRY(init(&host, &table));
  whr_status status = adopt_table(backend, table);
  return status == WHR_OK ? status : whr_fail_in(status, "cannot use %s", backend->path);
}
