// The library, the plugins and the loaders that they open. Each back end gets a process to itself.
#include "base/list.h"
#include "base/settings.h"
#include "base/text.h"
#include "image/reader.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/child.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct known_backend {
  const char *name, *loader;
  const char *install;   ///< where the plugin links its loader, and so cannot say this itself
  const char *hiding[2]; ///< variables that can leave it no device
} known_backend;

static const known_backend known[] = {
    {"opencl", "libOpenCL.so.1", "For OpenCL, install its loader (ocl-icd-libopencl1).", {NULL}},
    {"level_zero", "libze_loader.so.1", NULL, {"ZE_AFFINITY_MASK", "ZE_ENABLE_ALT_DRIVERS"}},
    {"cuda", "libcuda.so.1", NULL, {"CUDA_VISIBLE_DEVICES"}}};

typedef struct trial {
  const char *name;
  const char *selector; ///< the user's, less the other back ends
  survey *found;
} trial;

static const known_backend *known_as(const char *name) {
  for (size_t i = 0; i < WHR_COUNT(known); i++)
    if (strcmp(known[i].name, name) == 0) return &known[i];
  return NULL;
}

static const char *users_selector(void) {
  return whr_setting_get(WHR_SETTING_DEVICE_SELECTOR)->text;
}

// Gives the folder of its plugins.
static const char *check_library(void) {
  Dl_info library;
  char *path = dladdr((void *)whr_device_list, &library) ? realpath(library.dli_fname, NULL) : NULL;
  if (!path) return "";
  const char *folder = keep("%.*swherry", (int)(basename(path) - path), path);
  report(LEVEL_OK, "install.library", NULL, "Wherry %s, with %s", whr_version(), path);
  free(path);
  return folder;
}

static void add_plugins(whr_list *names, const char *folder) {
  static const char before[] = "libwherry-", after[] = ".so";
  struct dirent **files = NULL;
  int count = scandir(folder, &files, NULL, alphasort);
  for (int i = 0; i < count; i++) {
    const char *file = files[i]->d_name;
    if (fnmatch("libwherry-?*.so", file, 0) == 0) {
      char *name =
          keep("%.*s", (int)(strlen(file) - strlen(before) - strlen(after)), file + strlen(before));
      size_t at = 0;
      while (at < names->count && strcasecmp(names->items[at], name) != 0) at++;
      if (at == names->count) (void)whr_list_push(names, name);
    }
    free(files[i]);
  }
  free((void *)files);
}

static bool check_loader(const known_backend *backend) {
  struct link_map *map = NULL;
  report_step(keep("loading %s", backend->loader));
  void *library = dlopen(backend->loader, RTLD_LAZY | RTLD_LOCAL);
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) != 0) return false;
  if (strstr(map->l_name, "/stubs/"))
    report(LEVEL_PROBLEM, "loader.stub", "Take its folder off LD_LIBRARY_PATH.",
           "%s is a stub to link against, and hides the driver", map->l_name);
  else
    report(LEVEL_OK, "loader.found", NULL, "%s: %s", backend->name, map->l_name);
  return true;
}

static bool is_asked_for(const char *name) {
  whr_text rest = whr_text_of(users_selector()), term, backend;
  while (rest.size) {
    whr_text_cut(&rest, ';', &term);
    whr_text_cut(&term, ':', &backend);
    if (whr_text_is(backend, name)) return true;
  }
  return false;
}

// Our plugins end a reason with a sentence of advice.
static const char *cut_advice(char *reason) {
  char *last = NULL;
  for (char *stop = reason; (stop = strstr(stop, ". ")); stop++) last = stop;
  if (!last) return NULL;
  *last = '\0';
  return keep("%s.", last + strlen(". "));
}

static void report_skipped(const whr_skipped *skipped) {
  if (skipped->device) {
    report(LEVEL_WARNING, "device.unusable", "A newer driver may have what it lacks.", "%s: %s: %s",
           skipped->backend, skipped->device, skipped->reason);
    return;
  }
  const known_backend *backend = known_as(skipped->backend);
  bool has_loader = !backend || check_loader(backend);
  char *cause = keep("%s", skipped->reason);
  // These are the runtime's words for a file that is no plugin of this release.
  if (has_loader && (strstr(cause, "libwherry-") || strstr(cause, "its plugin"))) {
    report(LEVEL_PROBLEM, "backend.plugin",
           "Build or install the plugin again for this Wherry, or remove its file.", "%s: %s",
           skipped->backend, cause);
    return;
  }
  const char *fix = backend ? cut_advice(cause) : NULL;
  if (!has_loader && backend->install) fix = backend->install;
  for (size_t i = 0; backend && has_loader && i < WHR_COUNT(backend->hiding); i++) {
    const char *name = backend->hiding[i];
    if (name && getenv(name))
      fix = keep("%s='%s' may hide the GPU: unset it. %s", name, getenv(name), fix ? fix : "");
  }
  report(is_asked_for(skipped->backend) ? LEVEL_PROBLEM : LEVEL_NOTE, "backend.idle", fix, "%s: %s",
         skipped->backend, cause);
}

static void note_device(survey *found, whr_device *device) {
  whr_device_info info = {.struct_size = sizeof info};
  if (found->device_count == MAX_DEVICES || whr_device_get_info(device, &info) != WHR_OK) return;
  seen_device *seen = &found->devices[found->device_count];
  *seen = (seen_device){.type = info.type, .vendor_id = info.vendor_id, .formats = info.formats};
  (void)snprintf(seen->selector, sizeof seen->selector, "%s:%u", info.backend, info.index);
  (void)snprintf(seen->name, sizeof seen->name, "%s", info.name);
  found->device_count++;
}

static int try_backend(const void *argument) {
  const trial *self = argument;
  whr_device *devices[MAX_DEVICES];
  whr_skipped skipped[MAX_DEVICES];
  size_t count = 0, skipped_count = 0, told = 0;
  setenv("WHERRY_DEVICE_SELECTOR", self->selector, 1);
  report_step("looking for devices");
  if (whr_device_list(NULL, MAX_DEVICES, devices, &count) != WHR_OK ||
      whr_skipped_list(MAX_DEVICES, skipped, &skipped_count) != WHR_OK) {
    report(LEVEL_PROBLEM, "backend.failed", NULL, "%s: %s", self->name, whr_last_error());
    return 0;
  }
  for (size_t i = 0; i < count && i < MAX_DEVICES; i++) note_device(self->found, devices[i]);
  for (size_t i = 0; i < skipped_count && i < MAX_DEVICES; i++) {
    if (strcmp(skipped[i].backend, self->name) != 0) continue;
    report_skipped(&skipped[i]);
    told++;
  }
  if (count && known_as(self->name)) check_loader(known_as(self->name));
  if (count)
    report(LEVEL_OK, "backend.works", NULL, "%s: %zu device%s", self->name, count,
           count == 1 ? "" : "s");
  else if (!told)
    report(LEVEL_NOTE, "backend.unselected", NULL, "%s: %s", self->name,
           *users_selector() ? "the device selector leaves it no device" : "it has no device");
  return 0;
}

static bool was_found(const char *check, const char *start) {
  size_t count;
  const finding *all = findings(&count);
  for (size_t i = 0; i < count; i++)
    if (!strcmp(all[i].check, check) && !strncmp(all[i].text, start, strlen(start))) return true;
  return false;
}

static void check_opencl(void) {
  if (was_found("backend.unselected", "opencl:")) return;
  size_t working = check_opencl_drivers();
  if (!working || !was_found("backend.idle", "opencl: no OpenCL platform:")) return;
  const char *vendors = variable("OCL_ICD_VENDORS");
  report(LEVEL_PROBLEM, "loader.blind",
         vendors && vendors[strlen(vendors) - 1] != '/'
             ? "The loader in the CUDA toolkit needs OCL_ICD_VENDORS to be a folder, with a final "
               "slash."
             : "Install ocl-icd-libopencl1, and see that no other libOpenCL.so.1 comes before it.",
         "an OpenCL driver works alone, but the loader finds no platform");
}

// Gives false if it crashed or hung.
static bool check_backend(const char *name, const whr_list *names, survey *found) {
  trial self = {name, users_selector(), found};
  for (size_t i = 0; i < names->count; i++) {
    const char *other = names->items[i];
    // No selector can name a file with these in its name. It is tried along with each other one.
    if (other != name && !strpbrk(other, ";:! "))
      self.selector = keep("%s;!%s:*", self.selector, other);
  }
  outcome result = run_child(try_backend, &self);
  if (result.fault)
    report(LEVEL_PROBLEM, "backend.crash",
           keep("Update its driver. Until then, keep programs from it with "
                "WHERRY_DEVICE_SELECTOR='!%s:*'.",
                name),
           "%s %s", name, describe_outcome(&result));
  if (strcmp(name, "opencl") == 0) check_opencl();
  return !result.fault;
}

// As a program does. Drivers that each bring their own LLVM may work only apart.
static int try_together(const void *unused) {
  (void)unused;
  whr_device *device;
  whr_device_info info = {.struct_size = sizeof info};
  report_step("looking for devices");
  if (whr_device_select(NULL, &device) == WHR_OK && whr_device_get_info(device, &info) == WHR_OK)
    report(LEVEL_OK, "device.default", NULL, "the default is %s:%u %s", info.backend, info.index,
           info.name);
  return 0;
}

static void report_no_device(void) {
  const whr_setting *selector = whr_setting_get(WHR_SETTING_DEVICE_SELECTOR);
  const char *install =
      "Install your GPU's driver, or a CPU driver: pocl-opencl-icd, or for SYCL "
      "conda-forge's pocl-cpu with OCL_ICD_VENDORS=<its prefix>/etc/OpenCL/vendors/.";
  if (*selector->text)
    report(LEVEL_PROBLEM, "device.none", keep("Unset or widen the selector. Else: %s", install),
           "there is no device under %s='%s'", selector->variable, selector->text);
  else
    report(LEVEL_PROBLEM, "device.none", install, "there is no device");
}

void check_backends(survey *found) {
  whr_list names = {0};
  const char *installed = check_library();
  whr_text rest = whr_text_of(whr_setting_get(WHR_SETTING_PLUGIN_PATH)->text), piece;
  while (rest.size) {
    whr_text_cut(&rest, ':', &piece);
    if (piece.size && *piece.data == '/') add_plugins(&names, keep("%.*s", piece.size, piece.data));
  }
  add_plugins(&names, installed);
  if (!names.count)
    report(LEVEL_PROBLEM, "install.plugins",
           "Move the whole prefix, not libwherry.so alone. To build the plugins, install "
           "ocl-icd-opencl-dev and libze-dev first.",
           "there is no plugin in '%s' or WHERRY_PLUGIN_PATH", installed);
  for (size_t i = 0; i < WHR_COUNT(known); i++) {
    size_t at = 0;
    while (at < names.count && strcmp(names.items[at], known[i].name) != 0) at++;
    if (names.count && at == names.count)
      report(is_asked_for(known[i].name) ? LEVEL_PROBLEM : LEVEL_NOTE, "backend.absent",
             "It is built when CMake finds the driver's headers, which scripts/setup installs.",
             "%s: there is no libwherry-%s.so in '%s'", known[i].name, known[i].name, installed);
  }

  bool survived = true;
  for (size_t i = 0; i < names.count; i++) survived &= check_backend(names.items[i], &names, found);
  whr_list_free(&names);
  if (!found->device_count) report_no_device();
  if (!found->device_count || !survived) return;
  outcome result = run_child(try_together, NULL);
  if (result.fault)
    report(LEVEL_PROBLEM, "backend.clash",
           "Choose one with WHERRY_DEVICE_SELECTOR, such as 'opencl:*'.",
           "the back ends work apart, but together one %s", describe_outcome(&result));
}
