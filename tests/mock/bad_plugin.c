// Plugins that the runtime must skip. Each has one fault, which the macro FAULT names.
#include "mock/mock.h"

#include <string.h>

static bool has_fault(const char *name) { return strcmp(FAULT, name) == 0; }

static void never_called(void) { abort(); }

static const whr_platform_info platform = {
    sizeof platform, NULL, "Bad Platform", "Wherry", "1.0", "", ""};

static const whr_device_info info = {.struct_size = sizeof info,
                                     .type = WHR_DEVICE_GPU,
                                     .name = "Bad Device",
                                     .vendor = "Wherry",
                                     .driver_version = "1.0",
                                     .architecture = "bad",
                                     .formats = WHR_FORMAT_OPENCL_C,
                                     .features = WHR_FEATURE_DEVICE_MEMORY};

static const whr_plugin_device_desc desc = {
    .struct_size = sizeof desc, .platform = &platform, .info = &info, .max_fill_pattern = 1};

static const whr_plugin_device_desc *const descs[] = {&desc};

#define ENTRY(upper, lower) .lower = (__typeof__(table.lower))never_called,
static whr_plugin table = {WHR_PLUGIN_HEADER, .device_count = 1, .devices = descs,
                           MOCK_ENTRIES(ENTRY)};

whr_status whr_plugin_init(const whr_plugin_host *host, const whr_plugin **out_plugin) {
  if (has_fault("refuses"))
    return host->fail(WHR_ERROR_NO_DEVICE, "no imaginary driver is installed");
  if (has_fault("future")) table.abi_version++;
  if (has_fault("short")) table.struct_size = offsetof(whr_plugin, stream_create);
  if (has_fault("holes")) table.stream_flush = NULL;
  if (has_fault("half")) {
    table.graph_create = (__typeof__(table.graph_create))never_called;
    table.stream_run_graph = NULL;
  }
  if (has_fault("lends"))
    table.native_memory_get_size = (__typeof__(table.native_memory_get_size))never_called;
  *out_plugin = &table;
  return WHR_OK;
}
