#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VENDOR_INTEL 0x8086

// Kept here so that they stay reachable for the life of the process.
static lz_driver *drivers;
static const whr_plugin_device_desc **descs;
static size_t desc_count;

static whr_status read_extensions(lz_driver *driver) {
  uint32_t count = 0;
  whr_status status = LZ_CHECK(zeDriverGetExtensionProperties, driver->handle, &count, NULL);
  if (status != WHR_OK || count == 0) return status;
  ze_driver_extension_properties_t *extensions = calloc(count, sizeof *extensions);
  char *names = driver->extensions = calloc(count, ZE_MAX_EXTENSION_NAME + 1);
  if (!extensions || !names) {
    free(extensions);
    return lz_out_of_memory("the driver's extensions");
  }
  status = LZ_CHECK(zeDriverGetExtensionProperties, driver->handle, &count, extensions);
  for (uint32_t i = 0; status == WHR_OK && i < count; i++) {
    const char *name = extensions[i].name;
    names += snprintf(names, ZE_MAX_EXTENSION_NAME + 1, "%s%.*s", i ? " " : "",
                      ZE_MAX_EXTENSION_NAME - 1, name);
    driver->has_global_offset |= strcmp(name, ZE_GLOBAL_OFFSET_EXP_NAME) == 0;
    driver->has_module_program |= strcmp(name, ZE_MODULE_PROGRAM_EXP_NAME) == 0;
    driver->has_relaxed_limits |= strcmp(name, ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME) == 0;
    driver->has_float_atomics |= strcmp(name, ZE_FLOAT_ATOMICS_EXT_NAME) == 0;
  }
  free(extensions);
  return status;
}

static whr_status read_driver(lz_driver *driver) {
  ze_api_version_t api = ZE_API_VERSION_1_0;
  ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  whr_status status = LZ_CHECK(zeDriverGetApiVersion, driver->handle, &api);
  if (status == WHR_OK) status = LZ_CHECK(zeDriverGetProperties, driver->handle, &properties);
  if (status != WHR_OK) return status;
  driver->api_version = api;
  // The specification only says that it grows. This is how Intel packs it, and no bit is lost.
  uint32_t version = properties.driverVersion;
  snprintf(driver->version, sizeof driver->version, "%u.%u.%u", version >> 24,
           (version >> 16) & 0xff, version & 0xffff);
  snprintf(driver->api_text, sizeof driver->api_text, "%u.%u", driver->api_version >> 16,
           driver->api_version & 0xffff);
  driver->platform = (whr_platform_info){.struct_size = sizeof driver->platform,
                                         .name = "Level Zero",
                                         .vendor = "",
                                         .version = driver->api_text};
  status = read_extensions(driver);
  driver->platform.extensions = driver->extensions;
  return status;
}

// Records why the device cannot be used.
static bool refuse(whr_plugin_device *device, const char *reason) {
  device->desc.unusable = reason;
  return false;
}

static bool answered(whr_plugin_device *device, const char *call, ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS) return true;
  snprintf(device->unusable, sizeof device->unusable, "%s failed with %s", call,
           lz_result_name(result));
  return refuse(device, device->unusable);
}

#define ASK(device, name, ...) answered(device, #name, lz.name((device)->handle, __VA_ARGS__))

static whr_device_type type_of(ze_device_type_t type) {
  if (type == ZE_DEVICE_TYPE_GPU) return WHR_DEVICE_GPU;
  return type == ZE_DEVICE_TYPE_CPU ? WHR_DEVICE_CPU : WHR_DEVICE_ACCELERATOR;
}

static bool read_identity(whr_plugin_device *device) {
  uint32_t api = device->driver->api_version;
  // The type of the struct chooses the timer's unit, and whole nanoseconds are too coarse.
  ze_structure_type_t type = api >= ZE_API_VERSION_1_2 ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                                                       : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
  ze_device_properties_t properties = {.stype = type, .type = ZE_DEVICE_TYPE_GPU};
  if (!ASK(device, zeDeviceGetProperties, &properties)) return false;
  properties.stype = type;

  whr_device_info *info = &device->info;
  snprintf(device->name, sizeof device->name, "%.*s", ZE_MAX_DEVICE_NAME - 1, properties.name);
  if (properties.vendorId == VENDOR_INTEL)
    snprintf(device->vendor, sizeof device->vendor, "Intel");
  else
    snprintf(device->vendor, sizeof device->vendor, "vendor 0x%04x", properties.vendorId);
  snprintf(device->architecture, sizeof device->architecture, "ze-%04x-%04x", properties.vendorId,
           properties.deviceId);
  info->type = type_of(properties.type);
  info->vendor_id = properties.vendorId;
  info->device_id = properties.deviceId;
  info->compute_units =
      properties.numSlices * properties.numSubslicesPerSlice * properties.numEUsPerSubslice;
  info->clock_mhz = properties.coreClockRate;
  memcpy(info->uuid, properties.uuid.id, sizeof info->uuid);
  device->plain_allocation_limit = properties.maxMemAllocSize;
  if (lz_clock_init(&device->clock, device->handle, &properties) && api >= ZE_API_VERSION_1_1)
    info->features |= WHR_FEATURE_PROFILING;
  const lz_clock *clock = &device->clock;
  if (clock->span_ticks)
    info->timer_resolution =
        (uint32_t)((clock->span_ns + clock->span_ticks - 1) / clock->span_ticks);
  if (properties.flags & ZE_DEVICE_PROPERTY_FLAG_ECC) info->traits |= WHR_TRAIT_ERROR_CORRECTION;
  if (properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) info->traits |= WHR_TRAIT_INTEGRATED;
  if (info->type == WHR_DEVICE_GPU) info->traits |= WHR_TRAIT_DEDICATED_LOCAL_MEMORY;
  for (size_t i = 0; i < WHR_SCALAR_COUNT; i++)
    info->scalars[i] = (whr_scalar_info){1, properties.physicalEUSimdWidth, 0};
  return true;
}

static bool read_limits(whr_plugin_device *device) {
  ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  if (!ASK(device, zeDeviceGetComputeProperties, &compute)) return false;
  whr_device_info *info = &device->info;
  info->max_group_size = compute.maxTotalGroupSize;
  info->max_local_size[0] = compute.maxGroupSizeX;
  info->max_local_size[1] = compute.maxGroupSizeY;
  info->max_local_size[2] = compute.maxGroupSizeZ;
  info->max_group_count[0] = compute.maxGroupCountX;
  info->max_group_count[1] = compute.maxGroupCountY;
  info->max_group_count[2] = compute.maxGroupCountZ;
  info->max_offset = device->driver->has_global_offset ? UINT32_MAX : 0;
  info->local_memory_size = compute.maxSharedLocalMemory;
  for (uint32_t i = 0; i < lz_min(compute.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT); i++) {
    uint32_t size = compute.subGroupSizes[i];
    if ((size & (size - 1)) == 0) info->sub_group_sizes |= size;
  }
  if (info->sub_group_sizes) {
    info->features |= WHR_FEATURE_SUB_GROUPS;
    info->max_sub_groups = compute.maxTotalGroupSize >> __builtin_ctzll(info->sub_group_sizes);
  }
  return true;
}

_Static_assert((int)ZE_DEVICE_FP_FLAG_FMA == WHR_FLOAT_FMA &&
                   (int)ZE_DEVICE_FP_FLAG_SOFT_FLOAT == WHR_FLOAT_IN_SOFTWARE,
               "the two sets of flags are in one order");

static void describe_float(whr_scalar_info *scalar, bool present, ze_device_fp_flags_t flags) {
  scalar->float_traits = flags & (2 * WHR_FLOAT_IN_SOFTWARE - 1);
  if (!present) *scalar = (whr_scalar_info){0};
}

static bool read_code_features(whr_plugin_device *device) {
  ze_float_atomic_ext_properties_t atomics = {.stype =
                                                  ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES};
  ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  if (device->driver->has_float_atomics) module.pNext = &atomics;
  if (!ASK(device, zeDeviceGetModuleProperties, &module)) return false;
  whr_device_info *info = &device->info;
  uint32_t spirv = module.spirvVersionSupported;
  info->formats = WHR_FORMAT_NATIVE | (spirv ? WHR_FORMAT_SPIRV : 0);
  info->spirv_version = (spirv & 0xff0000) | (spirv & 0xff) << 8;
  info->max_argument_size = module.maxArgumentsSize;
  // Level Zero's SPIR-V environment requires this capability.
  info->features |= WHR_FEATURE_GENERIC_POINTERS;
  if (module.flags & ZE_DEVICE_MODULE_FLAG_FP16) info->features |= WHR_FEATURE_FP16;
  if (module.flags & ZE_DEVICE_MODULE_FLAG_FP64) info->features |= WHR_FEATURE_FP64;
  if (module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) info->features |= WHR_FEATURE_ATOMIC64;
  if (atomics.fp32Flags & ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD)
    info->features |= WHR_FEATURE_FLOAT_ATOMICS;
  describe_float(&info->scalars[WHR_SCALAR_FP16], info->features & WHR_FEATURE_FP16,
                 module.fp16flags);
  describe_float(&info->scalars[WHR_SCALAR_FP32], true, module.fp32flags);
  describe_float(&info->scalars[WHR_SCALAR_FP64], info->features & WHR_FEATURE_FP64,
                 module.fp64flags);
  info->printf_buffer_size = module.printfBufferSize;
  // Constant pointers are ordinary pointers here, with no limits of their own.
  info->max_constant_args = module.maxArgumentsSize / sizeof(void *);
  info->max_constant_size = device->plain_allocation_limit;
  // There is no query: the SPIR-V environment has these on every device.
  info->atomic_traits = info->fence_traits =
      WHR_ATOMIC_ACQUIRE_RELEASE | WHR_ATOMIC_SEQUENTIAL | WHR_ATOMIC_DEVICE_SCOPE;
  return true;
}

static bool read_memory_kinds(whr_plugin_device *device) {
  ze_device_memory_access_properties_t access = {
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  if (!ASK(device, zeDeviceGetMemoryAccessProperties, &access)) return false;
  if (!(access.deviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW))
    return refuse(device, "it has no device memory");
  uint64_t *features = &device->info.features;
  ze_memory_access_cap_flags_t shared = access.sharedSingleDeviceAllocCapabilities;
  *features |= WHR_FEATURE_DEVICE_MEMORY;
  if (access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW)
    *features |= WHR_FEATURE_HOST_MEMORY;
  if (shared & ZE_MEMORY_ACCESS_CAP_FLAG_RW) *features |= WHR_FEATURE_SHARED_MEMORY;
  // Without it the host may touch no part of an allocation while the device uses another.
  if (!(shared & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT))
    device->desc.flags |= WHR_PLUGIN_DEVICE_MOVES_WHOLE_ALLOCATIONS;
  whr_device_info *info = &device->info;
  if (access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC)
    info->traits |= WHR_TRAIT_ATOMIC_HOST_MEMORY;
  if (shared & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC)
    info->traits |= WHR_TRAIT_ATOMIC_SHARED_MEMORY;
  if (info->traits & (WHR_TRAIT_ATOMIC_HOST_MEMORY | WHR_TRAIT_ATOMIC_SHARED_MEMORY))
    info->fence_traits = info->atomic_traits |= WHR_ATOMIC_SYSTEM_SCOPE;
  return true;
}

// A device is no less usable if this goes unanswered.
static void read_cache(whr_plugin_device *device) {
  enum { MAX_LEVELS = 8 };
  ze_device_cache_properties_t levels[MAX_LEVELS];
  uint32_t count = MAX_LEVELS;
  for (uint32_t i = 0; i < count; i++)
    levels[i] = (ze_device_cache_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES};
  if (lz.zeDeviceGetCacheProperties(device->handle, &count, levels) != ZE_RESULT_SUCCESS) return;
  whr_device_info *info = &device->info;
  for (uint32_t i = 0; i < lz_min(count, MAX_LEVELS); i++)
    if (levels[i].cacheSize > info->cache_size) info->cache_size = levels[i].cacheSize;
  if (info->cache_size) info->traits |= WHR_TRAIT_READ_CACHE | WHR_TRAIT_WRITE_CACHE;
}

static bool read_memory_size(whr_plugin_device *device) {
  uint32_t count = 0;
  if (!ASK(device, zeDeviceGetMemoryProperties, &count, NULL)) return false;
  ze_device_memory_properties_t *banks = calloc((size_t)count + 1, sizeof *banks);
  if (!banks) return refuse(device, "the host ran out of memory");
  for (uint32_t i = 0; i < count; i++) banks[i].stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
  bool ok = ASK(device, zeDeviceGetMemoryProperties, &count, banks);
  whr_device_info *info = &device->info;
  for (uint32_t i = 0; ok && i < count; i++) info->global_memory_size += banks[i].totalSize;
  if (ok && count) {
    info->memory_clock_mhz = banks->maxClockRate;
    info->memory_bus_width = banks->maxBusWidth;
  }
  free(banks);

  uint64_t limit = device->plain_allocation_limit;
  if (info->global_memory_size < limit) info->global_memory_size = limit;
  if (device->driver->has_relaxed_limits) limit = info->global_memory_size;
  info->max_allocation_size = limit - lz_min(limit, LZ_ALLOCATION_TAIL);
  device->desc.large_allocation_size = LZ_LARGE_ALLOCATION - LZ_ALLOCATION_TAIL;
  return ok;
}

static bool read_engine(whr_plugin_device *device) {
  uint32_t count = 0;
  if (!ASK(device, zeDeviceGetCommandQueueGroupProperties, &count, NULL)) return false;
  ze_command_queue_group_properties_t *groups = calloc((size_t)count + 1, sizeof *groups);
  if (!groups) return refuse(device, "the host ran out of memory");
  for (uint32_t i = 0; i < count; i++)
    groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
  bool ok = ASK(device, zeDeviceGetCommandQueueGroupProperties, &count, groups);
  const ze_command_queue_group_property_flags_t needed =
      ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
  uint32_t ordinal = 0;
  while (ok && ordinal < count && (groups[ordinal].flags & needed) != needed) ordinal++;
  if (ok && ordinal == count) ok = refuse(device, "it has no engine for both kernels and copies");
  if (ok) {
    size_t pattern = LZ_MAX_PATTERN;
    while (pattern > 1 && pattern > groups[ordinal].maxMemoryFillPatternSize) pattern /= 2;
    device->desc.max_fill_pattern = pattern;
    device->compute_ordinal = ordinal;
  }
  free(groups);
  return ok;
}

// Level Zero splits a device in one way, into the parts that have memory of their own.
static void read_partitions(whr_plugin_device *device) {
  uint32_t count = 0;
  if (lz.zeDeviceGetSubDevices(device->handle, &count, NULL) != ZE_RESULT_SUCCESS || count < 2)
    return;
  device->info.partition_kinds = WHR_PARTITION_BY_DOMAIN;
  device->info.domains = WHR_DOMAIN_NUMA | WHR_DOMAIN_NEXT;
  device->info.max_sub_devices = count;
}

whr_plugin_device *lz_device_create(lz_driver *driver, ze_device_handle_t handle) {
  whr_plugin_device *device = calloc(1, sizeof *device);
  if (!device) return NULL;
  device->handle = handle;
  device->driver = driver;
  snprintf(device->name, sizeof device->name, "unnamed device");
  device->info = (whr_device_info){.struct_size = sizeof device->info,
                                   .type = WHR_DEVICE_GPU,
                                   .name = device->name,
                                   .vendor = device->vendor,
                                   .driver_version = driver->version,
                                   .architecture = device->architecture,
                                   .version = driver->api_text,
                                   .extensions = driver->extensions};
  device->desc = (whr_plugin_device_desc){.struct_size = sizeof device->desc,
                                          .handle = device,
                                          .platform = &driver->platform,
                                          .info = &device->info,
                                          .flags = WHR_PLUGIN_DEVICE_EXCLUSIVE_STREAMS |
                                                   WHR_PLUGIN_DEVICE_COMPILES_NOTHING_NEW_AT_EXIT};
  bool usable = read_identity(device) && read_limits(device) && read_code_features(device) &&
                read_memory_kinds(device) && read_memory_size(device) && read_engine(device);
  if (!usable) return device;
  read_cache(device);
  read_partitions(device);
  return device;
}

static whr_status add_device(lz_driver *driver, ze_device_handle_t handle) {
  const whr_plugin_device_desc **grown = realloc(descs, (desc_count + 1) * sizeof(void *));
  if (grown) descs = grown;
  whr_plugin_device *device = grown ? lz_device_create(driver, handle) : NULL;
  if (!device) return lz_out_of_memory("a device");
  descs[desc_count++] = &device->desc;
  if (!device->desc.unusable) driver->platform.vendor = device->vendor;
  return WHR_OK;
}

const whr_plugin_device_desc *const *lz_devices(size_t *out_count) {
  *out_count = desc_count;
  return descs;
}

static whr_status add_driver(lz_driver *driver) {
  uint32_t count = 0;
  whr_status status = read_driver(driver);
  if (status == WHR_OK) status = LZ_CHECK(zeDeviceGet, driver->handle, &count, NULL);
  if (status != WHR_OK || count == 0) return status;
  ze_device_handle_t *handles = calloc(count, sizeof(ze_device_handle_t));
  if (!handles) return lz_out_of_memory("the list of devices");
  status = LZ_CHECK(zeDeviceGet, driver->handle, &count, handles);
  for (uint32_t i = 0; status == WHR_OK && i < count; i++) status = add_device(driver, handles[i]);
  free(handles);
  return status;
}

whr_status lz_discover(whr_plugin *table) {
  uint32_t count = 0;
  ze_driver_handle_t *handles = NULL;
  whr_status status = lz_loader_start(&count, &handles);
  if (status != WHR_OK) return status;
  drivers = calloc(count, sizeof *drivers);
  if (!drivers) status = lz_out_of_memory("the drivers");
  // One bad driver does not hide the others. Its message stands if no device is left.
  for (uint32_t i = 0; drivers && i < count; i++) {
    drivers[i].handle = handles[i];
    whr_status added = add_driver(&drivers[i]);
    if (added == WHR_OK) continue;
    status = added;
    lz_host->log(WHR_LOG_WARNING, "Level Zero driver %u cannot be read, and is left out", i);
  }
  free(handles);
  table->device_count = desc_count;
  table->devices = descs;
  if (desc_count) return WHR_OK;
  if (status != WHR_OK) return status;
  return lz_host->fail(WHR_ERROR_NO_DEVICE,
                       "the Level Zero driver shows no device. Check ZE_AFFINITY_MASK, and install "
                       "a driver that knows this GPU (libze-intel-gpu1 for Intel's)");
}
