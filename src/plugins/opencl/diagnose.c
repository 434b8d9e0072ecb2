// Why there is no platform. Loaders drop a driver that fails without a word, so this retraces their
// steps.
#include "error.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_VENDORS "/etc/OpenCL/vendors"

static bool is_registration(const char *name) {
  const char *suffix = strrchr(name, '.');
  return suffix && strcmp(suffix, ".icd") == 0;
}

static void explain_library(FILE *report, const char *library) {
  // The handle is kept: a driver that has run its constructors is not safe to unload.
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the loader has tried this very name
  if (dlopen(library, RTLD_LAZY | RTLD_LOCAL)) {
    fprintf(report, " %s loads but offers no platform: its hardware may be absent.", library);
    return;
  }
  const char *cause = dlerror();
  fprintf(report, " A driver does not load: %s.", cause ? cause : library);
  if (cause && (strstr(cause, "GLIBCXX_") || strstr(cause, "CXXABI_")))
    fputs(" This process has an older libstdc++ than the driver needs, as often happens with "
          "Intel's CPU runtime: put the lib folder that came with the driver on LD_LIBRARY_PATH.",
          report);
}

static void explain_registration(FILE *report, const char *path) {
  char library[PATH_MAX] = "";
  FILE *file = fopen(path, "re");
  if (file) {
    if (!fgets(library, sizeof library, file)) library[0] = '\0';
    fclose(file);
  }
  char *end = strchrnul(library, '\n');
  *end = '\0';
  if (end > library && strchr(" \t\r", end[-1]))
    fprintf(report, " %s has a blank or a carriage return after the library's name: remove it.",
            path);
  else if (*library)
    explain_library(report, library);
  else
    fprintf(report, " %s is unreadable or empty.", path);
}

/// `vendors` is a folder of registrations, or one registration.
static void explain_vendors(FILE *report, const char *vendors) {
  bool found = false;
  DIR *folder = opendir(vendors);
  if (folder) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
      if (!is_registration(entry->d_name)) continue;
      char path[PATH_MAX + NAME_MAX + 2];
      snprintf(path, sizeof path, "%s/%s", vendors, entry->d_name);
      explain_registration(report, path);
      found = true;
    }
    closedir(folder);
  } else if (is_registration(vendors)) {
    explain_registration(report, vendors);
    found = true;
  }
  if (!found) fprintf(report, " No driver is registered in %s.", vendors);
}

whr_status ocl_fail_no_platform(cl_int code) {
  // It names libraries to load, so a privileged process ignores it.
  const char *vendors = secure_getenv("OCL_ICD_VENDORS");
  char *findings = NULL;
  size_t size;
  FILE *report = open_memstream(&findings, &size);
  if (report) {
    explain_vendors(report, vendors && *vendors ? vendors : DEFAULT_VENDORS);
    fclose(report);
  }
  whr_status status = ocl_host->fail(
      WHR_ERROR_NO_DEVICE,
      "no OpenCL platform: clGetPlatformIDs gave %s.%s Install your GPU's OpenCL driver or a CPU "
      "driver such as PoCL (pocl-opencl-icd), or set OCL_ICD_VENDORS to a folder of .icd files, "
      "with a final slash",
      ocl_name(code).text, findings ? findings : "");
  free(findings);
  return status;
}
