#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static whr_platform_info platform = {
    .struct_size = sizeof platform, .name = "NVIDIA CUDA", .vendor = "NVIDIA Corporation"};

static void note(whr_plugin_device *device, const char *call, CUresult result) {
  if (result == CUDA_SUCCESS || device->desc.unusable) return;
  (void)snprintf(device->unusable, sizeof device->unusable, "%s failed with %s", call,
                 nv_result_name(result));
  device->desc.unusable = device->unusable;
}

// A failure makes the device unusable.
static uint32_t attribute(whr_plugin_device *device, CUdevice_attribute which) {
  int value = 0;
  note(device, "cuDeviceGetAttribute", nv.cuDeviceGetAttribute(&value, which, device->handle));
  return (uint32_t)value;
}

#define GET(name) attribute(device, CU_DEVICE_ATTRIBUTE_##name)

static void read_identity(whr_plugin_device *device) {
  whr_device_info *info = &device->info;
  note(device, "cuDeviceGetName",
       nv.cuDeviceGetName(device->name, sizeof device->name - 1, device->handle));
  note(device, "cuDeviceGetUuid", nv.cuDeviceGetUuid((CUuuid *)info->uuid, device->handle));
  uint32_t major = GET(COMPUTE_CAPABILITY_MAJOR), minor = GET(COMPUTE_CAPABILITY_MINOR);
  info->ptx_target = 10 * major + minor;
  (void)snprintf(device->architecture, sizeof device->architecture, "sm_%u", info->ptx_target);
  (void)snprintf(device->version, sizeof device->version, "%u.%u", major % 1000, minor % 10);
  (void)snprintf(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.0",
                 GET(PCI_DOMAIN_ID) & 0xFFFF, GET(PCI_BUS_ID) & 0xFF, GET(PCI_DEVICE_ID) & 0xFF);
}

static void read_limits(whr_plugin_device *device) {
  whr_device_info *info = &device->info;
  size_t memory = 0;
  note(device, "cuDeviceTotalMem", nv.cuDeviceTotalMem(&memory, device->handle));
  info->global_memory_size = info->max_allocation_size = info->max_constant_size = memory;
  info->compute_units = GET(MULTIPROCESSOR_COUNT);
  info->clock_mhz = GET(CLOCK_RATE) / 1000;
  info->memory_clock_mhz = GET(MEMORY_CLOCK_RATE) / 1000;
  info->memory_bus_width = GET(GLOBAL_MEMORY_BUS_WIDTH);
  info->cache_size = GET(L2_CACHE_SIZE);
  info->local_memory_size = GET(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  info->max_group_size = GET(MAX_THREADS_PER_BLOCK);
  info->max_sub_groups = (uint32_t)info->max_group_size / NV_WARP_SIZE;
  for (int d = 0; d < 3; d++) {
    info->max_local_size[d] = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + d);
    device->max_grid[d] = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + d);
    info->max_group_count[d] = INT32_MAX; // by several launches, where one cannot
  }
  // The driver takes 4352 bytes, of which an `nv_grid` needs some.
  info->max_argument_size = 4096;
  info->max_constant_args = (uint32_t)(info->max_argument_size / sizeof(void *));
}

static void read_memory(whr_plugin_device *device) {
  whr_device_info *info = &device->info;
  if (GET(CAN_MAP_HOST_MEMORY)) info->features |= WHR_FEATURE_HOST_MEMORY;
  if (GET(HOST_NATIVE_ATOMIC_SUPPORTED)) info->traits |= WHR_TRAIT_ATOMIC_HOST_MEMORY;
  if (GET(MANAGED_MEMORY)) info->features |= WHR_FEATURE_SHARED_MEMORY;
  if (GET(CONCURRENT_MANAGED_ACCESS))
    info->traits |= WHR_TRAIT_ATOMIC_SHARED_MEMORY;
  else
    device->desc.flags |= WHR_PLUGIN_DEVICE_MOVES_WHOLE_ALLOCATIONS;
  if (GET(ECC_ENABLED)) info->traits |= WHR_TRAIT_ERROR_CORRECTION;
  if (GET(INTEGRATED)) info->traits |= WHR_TRAIT_INTEGRATED;
}

static void state_arithmetic(whr_device_info *info) {
  const uint32_t ieee = WHR_FLOAT_DENORMALS | WHR_FLOAT_INF_NAN | WHR_FLOAT_ROUND_TO_NEAREST |
                        WHR_FLOAT_ROUND_TO_ZERO | WHR_FLOAT_ROUND_TO_INF | WHR_FLOAT_FMA;
  for (int i = 0; i < WHR_SCALAR_COUNT; i++)
    info->scalars[i] = (whr_scalar_info){1, 1, i >= WHR_SCALAR_FP16 ? ieee : 0};
  info->scalars[WHR_SCALAR_FP32].float_traits |= WHR_FLOAT_ROUNDED_DIVIDE_SQRT;
  info->fence_traits = WHR_ATOMIC_ACQUIRE_RELEASE | WHR_ATOMIC_SEQUENTIAL |
                       WHR_ATOMIC_DEVICE_SCOPE | WHR_ATOMIC_SYSTEM_SCOPE;
  // PTX has orders on atomics from sm_70 on.
  info->atomic_traits = info->ptx_target >= 70 ? info->fence_traits : WHR_ATOMIC_DEVICE_SCOPE;
}

static void describe(whr_plugin_device *device, int ordinal) {
  device->desc = (whr_plugin_device_desc){
      .struct_size = sizeof device->desc,
      .handle = device,
      .platform = &platform,
      .info = &device->info,
      .flags = WHR_PLUGIN_DEVICE_READS_HOST_EARLY | WHR_PLUGIN_DEVICE_LINKS_PTX |
               WHR_PLUGIN_DEVICE_ADAPTS_PTX | WHR_PLUGIN_DEVICE_STOPS_AT_EXIT,
      .max_fill_pattern = NV_MAX_PATTERN};
  device->info = (whr_device_info){
      .struct_size = sizeof device->info,
      .type = WHR_DEVICE_GPU,
      .name = device->name,
      .vendor = platform.vendor,
      .vendor_id = 0x10DE,
      .driver_version = nv.release,
      .version = device->version,
      .architecture = device->architecture,
      .formats = WHR_FORMAT_PTX | WHR_FORMAT_NATIVE,
      .features = WHR_FEATURE_FP16 | WHR_FEATURE_FP64 | WHR_FEATURE_ATOMIC64 |
                  WHR_FEATURE_FLOAT_ATOMICS | WHR_FEATURE_SUB_GROUPS |
                  WHR_FEATURE_GENERIC_POINTERS | WHR_FEATURE_DEVICE_MEMORY | WHR_FEATURE_PROFILING,
      .traits = WHR_TRAIT_DEDICATED_LOCAL_MEMORY | WHR_TRAIT_READ_CACHE | WHR_TRAIT_WRITE_CACHE,
      .max_offset = INT32_MAX,
      .sub_group_sizes = NV_WARP_SIZE,
      .cache_line_size = 128,
      .base_alignment = WHR_PLUGIN_ALIGNMENT,
      .printf_buffer_size = 1 << 20,
      .timer_resolution = 500};
  (void)snprintf(device->name, sizeof device->name, "CUDA device %d", ordinal);
  note(device, "cuDeviceGet", nv.cuDeviceGet(&device->handle, ordinal));
  if (device->desc.unusable) return;
  read_identity(device);
  read_limits(device);
  read_memory(device);
  state_arithmetic(&device->info);
  bool unified = GET(UNIFIED_ADDRESSING), barred = GET(COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED;
  if (device->desc.unusable) return;
  if (!unified) device->desc.unusable = "it does not share an address space with the host";
  if (barred) device->desc.unusable = "its compute mode is Prohibited (see nvidia-smi -c)";
}

whr_status nv_discover(whr_plugin *table) {
  WHR_TRY(nv_driver_start());
  platform.version = nv.version;
  int count = 0;
  NV_TRY(cuDeviceGetCount, &count);
  if (count < 1) return nv_fail(WHR_ERROR_NO_DEVICE, "NVIDIA's driver lists no GPU");
  whr_plugin_device *devices = calloc((size_t)count, sizeof *devices);
  const whr_plugin_device_desc **list = calloc((size_t)count, sizeof(whr_plugin_device_desc *));
  if (!devices || !list) {
    free(devices);
    free(list);
    return nv_out_of_memory("the list of devices");
  }
  nv.concurrent_managed = true;
  for (int i = 0; i < count; i++) {
    describe(&devices[i], i);
    nv.concurrent_managed &= (devices[i].info.traits & WHR_TRAIT_ATOMIC_SHARED_MEMORY) != 0;
    list[i] = &devices[i].desc;
  }
  table->devices = list;
  table->device_count = (size_t)count;
  return WHR_OK;
}

whr_status nv_device_identify(whr_plugin_device *device, whr_plugin_identity *identity) {
  (void)device;
  // The driver's libraries are large, and all of one release, which is in the device's info.
  if (strcmp(nv.release, nv.version) == 0 && !identity->add_library(identity, NV_DRIVER_FILE))
    return nv_fail(WHR_ERROR_UNSUPPORTED, "the release of NVIDIA's driver is not known");
  identity->add_variables(identity, "CUDA_FORCE_*");
  return WHR_OK;
}
