// OpenCL's loader drops a driver that fails without a word, and one that crashes takes the others
// with it. So each is tried alone, by the calls of cl_khr_icd.
#include "base/file.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/child.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OFFERS_PLATFORM, OFFERS_NONE };

static const char nvidia_library[] = "libnvidia-opencl.so.1";

typedef struct driver {
  const char *source; ///< the file or variable that registers it
  const char *library;
} driver;

static const char *folder_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? keep("%.*s", (int)(slash - path), path) : NULL;
}

// Intel's CPU runtime lies in a folder of its own, below the one with its C++ library.
static const char *cxx_library_fix(const driver *self) {
  const char *folder = self->library;
  for (int up = 0; up < 2 && (folder = folder_of(folder)); up++)
    if (access(keep("%s/libstdc++.so.6", folder), F_OK) == 0)
      return keep("Put %s at the front of LD_LIBRARY_PATH.", folder);
  return "Put the folder of the libstdc++.so.6 that came with the driver on LD_LIBRARY_PATH.";
}

static bool needs_newer_cxx(const char *cause) {
  return strstr(cause, "GLIBCXX_") || strstr(cause, "CXXABI_");
}

static int try_alone(const void *argument) {
  const driver *self = argument;
  report_step("being loaded");
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the loader opens this very name
  void *library = dlopen(self->library, RTLD_LAZY | RTLD_LOCAL);
  if (!library) {
    const char *cause = keep("%s", dlerror());
    report(LEVEL_WARNING, "driver.load",
           needs_newer_cxx(cause)
               ? cxx_library_fix(self)
               : keep("Install the driver again with what it needs, or remove %s.", self->source),
           "%s does not load: %s", self->source, cause);
    return OFFERS_NONE;
  }
  report_step("listing its platforms");
  void *(*find)(const char *) =
      (void *(*)(const char *))dlsym(library, "clGetExtensionFunctionAddress");
  int32_t (*list)(uint32_t, void **, uint32_t *) =
      (int32_t (*)(uint32_t, void **, uint32_t *))(find ? find("clIcdGetPlatformIDsKHR") : NULL);
  uint32_t count = 0;
  if (!list)
    report(LEVEL_WARNING, "driver.invalid", keep("Correct or remove %s.", self->source),
           "%s names %s, which is no OpenCL driver", self->source, self->library);
  else if (list(0, NULL, &count) != 0 || !count)
    report(LEVEL_NOTE, "driver.idle", NULL,
           "%s loads but offers no platform: its hardware may be absent", self->source);
  return count ? OFFERS_PLATFORM : OFFERS_NONE;
}

// As in a C++ program, which has the system's library before it looks for devices.
static int try_in_cxx(const void *argument) {
  const driver *self = argument;
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): as above
  if (!dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_GLOBAL) || dlopen(self->library, RTLD_LAZY))
    return OFFERS_PLATFORM;
  report(LEVEL_WARNING, "driver.libstdcxx", cxx_library_fix(self),
         "%s works in C programs, but C++ and SYCL programs will not see it: %s", self->source,
         dlerror());
  return OFFERS_NONE;
}

static bool check_space(const driver *self) {
  char *path = realpath(self->library, NULL);
  bool trapped = path && strstr(basename(path), "intelocl") && strchr(path, ' ');
  if (trapped)
    report(LEVEL_PROBLEM, "driver.space",
           keep("Install it in a folder without one, and correct %s. For scripts/setup, set "
                "WHERRY_DEPS_DIR.",
                self->source),
           "Intel's CPU runtime cannot start from a path with a space: %s", path);
  free(path);
  return trapped;
}

static size_t check_driver(const char *source, const char *library) {
  driver self = {source, library};
  if (check_space(&self)) return 0;
  outcome alone = run_child(try_alone, &self);
  if (alone.fault)
    report(LEVEL_PROBLEM, "driver.crash",
           keep("It takes every OpenCL program with it. Update the driver, or remove %s, or set "
                "OCL_ICD_VENDORS to a folder with the other .icd files.",
                source),
           "%s %s", source, describe_outcome(&alone));
  if (alone.code != OFFERS_PLATFORM) return 0;
  if (run_child(try_in_cxx, &self).code != OFFERS_NONE)
    report(LEVEL_OK, "driver.works", NULL, "%s: %s", source, library);
  return 1;
}

static size_t check_registration(const char *path, bool *has_nvidia) {
  void *data = NULL;
  size_t size;
  bool read = whr_file_read(path, &data, &size) == WHR_OK;
  const char *library = read ? keep("%.*s", (int)strcspn(data, "\n"), (char *)data) : "";
  free(data);
  *has_nvidia |= strstr(library, "nvidia") != NULL;
  if (*library) return check_driver(path, library);
  report(LEVEL_WARNING, "driver.registration",
         "It must be readable, and hold one line: the driver's library.", "%s",
         read ? keep("%s is empty", path) : whr_error_message());
  return 0;
}

static bool is_registration(const char *name) {
  const char *suffix = strrchr(name, '.');
  return suffix && strcmp(suffix, ".icd") == 0;
}

// Containers are often given NVIDIA's libraries, and not the file that registers them.
static int look_for_nvidia(const void *folder) {
  if (dlopen(nvidia_library, RTLD_LAZY))
    report(LEVEL_NOTE, "driver.unregistered",
           keep("To use it, write the line %s to %s/nvidia.icd.", nvidia_library,
                (const char *)folder),
           "NVIDIA's OpenCL driver is installed but not registered");
  return 0;
}

// Khronos's loader, which the CUDA toolkit has, takes these beside the folder's. ocl-icd does not.
static void check_listed(bool *has_nvidia) {
  const char *list = variable("OCL_ICD_FILENAMES");
  for (char *rest = keep("%s", list ? list : ""), *library; (library = strsep(&rest, ":"));) {
    *has_nvidia |= strstr(library, "nvidia") != NULL;
    if (*library) (void)check_driver("OCL_ICD_FILENAMES", library);
  }
}

static size_t check_folder(const char *folder, bool has_nvidia) {
  struct dirent **files = NULL;
  int count = scandir(folder, &files, NULL, alphasort);
  size_t working = 0, registered = 0;
  for (int i = 0; i < count; i++) {
    if (is_registration(files[i]->d_name)) {
      working += check_registration(keep("%s/%s", folder, files[i]->d_name), &has_nvidia);
      registered++;
    }
    free(files[i]);
  }
  free((void *)files);
  if (!registered && variable("OCL_ICD_VENDORS"))
    report(LEVEL_WARNING, "driver.none",
           "Unset it, or name a folder of .icd files, such as <prefix>/etc/OpenCL/vendors/.",
           "OCL_ICD_VENDORS names %s, which %s", folder,
           count < 0 ? "is no folder that can be read" : "has no .icd file");
  if (!has_nvidia) run_child(look_for_nvidia, folder);
  return working;
}

size_t check_opencl_drivers(void) {
  const char *given = variable("OCL_ICD_VENDORS"), *usual = variable("OPENCL_VENDOR_PATH");
  if (!usual) usual = "/etc/OpenCL/vendors";
  char *vendors = keep("%s", given ? given : usual);
  for (size_t size = strlen(vendors); size > 1 && vendors[size - 1] == '/';) vendors[--size] = '\0';

  bool has_nvidia = false;
  check_listed(&has_nvidia);

  // Beside a folder, ocl-icd takes one registration or one library.
  struct stat status;
  bool is_folder = stat(vendors, &status) == 0 && S_ISDIR(status.st_mode);
  size_t working = 0;
  if (!is_folder && is_registration(vendors)) {
    const char *in_usual = keep("%s/%s", usual, vendors);
    working = check_registration(access(in_usual, F_OK) == 0 ? in_usual : vendors, &has_nvidia);
  } else if (!is_folder && strstr(basename(vendors), ".so")) {
    working = check_driver("OCL_ICD_VENDORS", vendors);
  } else {
    working = check_folder(vendors, has_nvidia);
  }
  return working;
}
