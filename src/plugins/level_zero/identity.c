#include "identity.h"

#include "../intel_gpu.h"
#include "device.h"

#include <string.h>

// The loader does not say which library a handle belongs to, so every candidate counts.
whr_status lz_device_identify(whr_plugin_device *device, whr_plugin_identity *identity) {
  const char *chosen = getenv("ZE_ENABLE_ALT_DRIVERS");
  char *names =
      strdup(chosen && *chosen ? chosen : "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1");
  if (!names) return lz_out_of_memory("the list of drivers");
  bool found = false;
  char *rest = names;
  for (const char *name; (name = strsep(&rest, ","));)
    if (*name && identity->add_library(identity, name)) found = true;
  free(names);
  if (!found || (device->info.vendor_id != 0x8086 && !(chosen && *chosen)))
    return lz_host->fail(WHR_ERROR_UNSUPPORTED, "its driver's library is not known");
  intel_gpu_identify(identity);
  return WHR_OK;
}
