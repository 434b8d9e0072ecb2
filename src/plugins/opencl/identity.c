// Which drivers' binaries are kept on disk, and what decides them. docs/disk-cache.md has the
// measurements.
#include "identity.h"
#include "../intel_gpu.h"
#include "error.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void identify_intel_cpu(whr_plugin_identity *identity, const char *driver) {
  char real[PATH_MAX];
  if (realpath(driver, real)) driver = real;
  // Its settings, and the built-ins that it links into kernels.
  static const char *const files[] = {"cl.cfg", "*.rtl", "cllibrary*.o", "*ocl_svml_*"};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++)
    identity->add_files(identity, driver, files[i]);
  identity->add_variables(identity, "CL_CONFIG_*");
  identity->add_variables(identity, "VOLCANO_*");
}

// A layer may rewrite code or options on their way to the driver.
static whr_status add_layers(whr_plugin_identity *identity) {
  const char *layers = getenv("OPENCL_LAYERS");
  char *copy = strdup(layers ? layers : ""), *rest = copy;
  if (!copy) return ocl_fail_memory("the list of layers");
  for (const char *layer; (layer = strsep(&rest, ":"));)
    if (*layer) identity->add_library(identity, layer);
  free(copy);
  return WHR_OK;
}

static const char *why_not_cached(const whr_plugin_device *device) {
  if (device->pocl)
    return "PoCL has a cache of its own, and compiles every kernel to give a binary";
  if (device->nvidia) return "NVIDIA's driver has a cache of its own, and its binary is only PTX";
  if (!strstr(device->platform->infos->vendor, "Intel") ||
      device->info.type == WHR_DEVICE_ACCELERATOR)
    return "the files and variables that its driver's compiler reads are not known";
  return NULL;
}

whr_status ocl_device_identify(whr_plugin_device *device, whr_plugin_identity *identity) {
  const char *reason = why_not_cached(device);
  if (reason) return ocl_host->fail(WHR_ERROR_UNSUPPORTED, "%s", reason);
  // An object's table is the driver's own, whatever loader and layers stand before it.
  const cl_icd_dispatch *table = *(const cl_icd_dispatch **)device->id;
  Dl_info driver;
  if (!dladdr((const void *)table->clBuildProgram, &driver) ||
      !identity->add_library(identity, driver.dli_fname))
    return ocl_host->fail(WHR_ERROR_UNSUPPORTED, "its driver's library cannot be found");
  if (device->info.type == WHR_DEVICE_CPU)
    identify_intel_cpu(identity, driver.dli_fname);
  else
    intel_gpu_identify(identity);
  return add_layers(identity);
}
