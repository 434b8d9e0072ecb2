#include "device.h"

#include "opencl.h"

#include <stdio.h>

enum { NS_PER_TICK = 80, GLOBAL_STAMP_BITS = 36, KERNEL_STAMP_BITS = 32 };

/// Zeroes an output struct, apart from the header that the client filled in.
#define CLEAR(properties)                                                                          \
  memset((char *)(properties) + sizeof(ze_base_properties_t), 0,                                   \
         sizeof *(properties) - sizeof(ze_base_properties_t))

static zt_object *the_driver;
static zt_device *devices[ZT_DEVICES];

const zt_queue_group *zt_device_queue_group(const zt_device *device, uint32_t ordinal) {
  static const zt_queue_group groups[ZT_QUEUE_GROUPS] = {{true, ZT_MAX_FILL_PATTERN, 2},
                                                         {false, 4, 1}};
  // The second device lists its copy engine first, for clients that take ordinal 0 on trust.
  return &groups[ordinal ^ device->index];
}

ze_result_t zt_device_set(uint32_t count, const ze_device_handle_t *handles, unsigned all,
                          unsigned *out_set) {
  ZT_POINTER(handles || !count);
  *out_set = count ? 0 : all;
  for (uint32_t i = 0; i < count; i++) {
    ZT_GET(device, device, handles[i]);
    *out_set |= 1U << device->index;
  }
  ZT_REQUIRE(!(*out_set & ~all), INVALID_ARGUMENT, "device", "a device is not in the context");
  return ZE_RESULT_SUCCESS;
}

uint64_t zt_global_timestamp(void) {
  // The clock starts when it is first read, so that a slow start cannot use up the wrap.
  static uint64_t first_read;
  uint64_t now = zt_now();
  if (!first_read) first_read = now;
  uint64_t ticks = (now - first_read) / NS_PER_TICK - zt_config.wrap_us * 1000 / NS_PER_TICK;
  return ticks & ((1ULL << GLOBAL_STAMP_BITS) - 1);
}

uint64_t zt_kernel_timestamp(void) {
  return zt_global_timestamp() & ((1ULL << KERNEL_STAMP_BITS) - 1);
}

static ze_result_t start(void) {
  if (the_driver) return ZE_RESULT_SUCCESS;
  if (!zt_opencl_open()) return ZE_RESULT_ERROR_UNINITIALIZED;
  the_driver = zt_object_create(ZT_KIND_driver, sizeof *the_driver, NULL);
  for (unsigned i = 0; i < ZT_DEVICES; i++) {
    devices[i] = zt_object_create(ZT_KIND_device, sizeof(zt_device), NULL);
    devices[i]->index = i;
  }
  // Only the first device has them.
  for (unsigned i = 0; i < ZT_SUB_DEVICES; i++) {
    devices[0]->children[i] = zt_object_create(ZT_KIND_device, sizeof(zt_device), NULL);
    devices[0]->children[i]->parent = devices[0];
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t list_driver(uint32_t *count, ze_driver_handle_t *drivers) {
  ZT_POINTER(count);
  if (!the_driver) return ZE_RESULT_ERROR_UNINITIALIZED;
  if (zt_enumerate(count, drivers, 1)) drivers[0] = (ze_driver_handle_t)the_driver;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeInit(ze_init_flags_t flags) {
  ZT_ENTER;
  return !flags || flags & ZE_INIT_FLAG_GPU_ONLY ? start() : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t zt_init_drivers(uint32_t *count, ze_driver_handle_t *drivers, zt_flags_desc *desc) {
  ZT_ENTER_AS("zeInitDrivers");
  ZT_REQUIRE(desc && desc->stype == ZT_STYPE_INIT_DRIVER_TYPE_DESC, INVALID_ARGUMENT, "stype",
             "the stype is not ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC");
  if (!(desc->flags & ZT_DRIVER_TYPE_GPU)) return ZE_RESULT_ERROR_UNINITIALIZED;
  ZT_TRY(start());
  return list_driver(count, drivers);
}

ze_result_t zeDriverGet(uint32_t *pCount, ze_driver_handle_t *phDrivers) {
  ZT_ENTER;
  return list_driver(pCount, phDrivers);
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t hDriver, ze_api_version_t *version) {
  ZT_ENTER;
  ZT_GET(driver, driver, hDriver);
  ZT_POINTER(version);
  uint32_t number = zt_config.current ? ZE_MAKE_VERSION(1, 13) : ZE_MAKE_VERSION(1, 3);
  memcpy(version, &number, sizeof number); // Older headers have no enumerator for it.
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t hDriver,
                                  ze_driver_properties_t *pDriverProperties) {
  ZT_ENTER;
  ZT_GET(driver, driver, hDriver);
  ZT_STRUCT(pDriverProperties, DRIVER_PROPERTIES);
  pDriverProperties->uuid = (ze_driver_uuid_t){{'w', 'h', 'e', 'r', 'r', 'y', zt_config.current}};
  pDriverProperties->driverVersion = zt_config.current ? 0x010D0001 : 0x01030001;
  ze_driver_memory_free_ext_properties_t *freeing =
      zt_find_next(pDriverProperties->pNext, ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES);
  if (freeing) freeing->freePolicies = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionProperties(ze_driver_handle_t hDriver, uint32_t *pCount,
                                           ze_driver_extension_properties_t *pExtensionProperties) {
  static const char *const names[] = {ZE_MODULE_PROGRAM_EXP_NAME,
                                      ZE_GLOBAL_OFFSET_EXP_NAME,
                                      ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME,
                                      ZE_FLOAT_ATOMICS_EXT_NAME,
                                      ZE_LINKONCE_ODR_EXT_NAME,
                                      ZE_MEMORY_FREE_POLICIES_EXT_NAME,
                                      "ZE_extension_kernel_max_group_size_properties",
                                      "ZE_experimental_event_pool_counter_based"};
  ZT_ENTER;
  ZT_GET(driver, driver, hDriver);
  ZT_POINTER(pCount);
  uint32_t available =
      ZT_COUNT(names) - (zt_config.current ? 0 : 2); // The last two came after 1.3.
  for (uint32_t i = 0, n = zt_enumerate(pCount, pExtensionProperties, available);
       i < n && i < ZT_COUNT(names); i++) {
    snprintf(pExtensionProperties[i].name, ZE_MAX_EXTENSION_NAME, "%s", names[i]);
    pExtensionProperties[i].version = ZE_MAKE_VERSION(1, 0);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionFunctionAddress(ze_driver_handle_t hDriver, const char *name,
                                                void **ppFunctionAddress) {
  ZT_ENTER;
  ZT_GET(driver, driver, hDriver);
  ZT_POINTER(name && ppFunctionAddress);
  *ppFunctionAddress = NULL; // There are no vendor functions.
  return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t zeDeviceGet(ze_driver_handle_t hDriver, uint32_t *pCount,
                        ze_device_handle_t *phDevices) {
  ZT_ENTER;
  ZT_GET(driver, driver, hDriver);
  ZT_POINTER(pCount);
  for (uint32_t i = 0, n = zt_enumerate(pCount, phDevices, ZT_DEVICES); i < n && i < ZT_DEVICES;
       i++)
    phDevices[i] = (ze_device_handle_t)devices[i];
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t hDevice, uint32_t *pCount,
                                  ze_device_handle_t *phSubdevices) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_POINTER(pCount);
  uint32_t count = zt_enumerate(pCount, phSubdevices, device->children[0] ? ZT_SUB_DEVICES : 0);
  for (uint32_t i = 0; i < count && i < ZT_SUB_DEVICES; i++)
    phSubdevices[i] = (ze_device_handle_t)device->children[i];
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t hDevice,
                                  ze_device_properties_t *pDeviceProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ze_device_properties_t *out = pDeviceProperties;
  bool in_hertz = out && out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  if (!in_hertz) ZT_STRUCT(out, DEVICE_PROPERTIES);
  CLEAR(out);
  out->type = ZE_DEVICE_TYPE_GPU;
  out->vendorId = 0x8086;
  out->deviceId = 0xFFF0 + device->index;
  out->coreClockRate = 1000;
  out->maxMemAllocSize = ZT_MAX_ALLOCATION;
  out->maxHardwareContexts = 65536;
  out->numThreadsPerEU = 7;
  out->physicalEUSimdWidth = 8;
  out->numEUsPerSubslice = 4;
  out->numSubslicesPerSlice = device->parent ? 1 : ZT_SUB_DEVICES;
  out->flags = device->parent ? ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE : 0;
  out->numSlices = 1;
  out->timerResolution = in_hertz ? 1000000000 / NS_PER_TICK : NS_PER_TICK;
  out->timestampValidBits = GLOBAL_STAMP_BITS;
  out->kernelTimestampValidBits = KERNEL_STAMP_BITS;
  out->uuid = (ze_device_uuid_t){{'w', 'h', 'e', 'r', 'r', 'y', (uint8_t)device->index}};
  snprintf(out->name, sizeof out->name, "Wherry test GPU %u", device->index);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t hDevice,
                                         ze_device_compute_properties_t *pComputeProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ze_device_compute_properties_t *out = pComputeProperties;
  ZT_STRUCT(out, DEVICE_COMPUTE_PROPERTIES);
  CLEAR(out);
  out->maxTotalGroupSize = ZT_MAX_GROUP_SIZE;
  out->maxGroupSizeX = out->maxGroupSizeY = out->maxGroupSizeZ = ZT_MAX_GROUP_SIZE;
  out->maxGroupCountX = out->maxGroupCountY = out->maxGroupCountZ = UINT32_MAX;
  out->maxSharedLocalMemory = zt_opencl.local_memory;
  for (uint32_t size = 8; size <= ZT_MAX_SUBGROUP_SIZE; size *= 2)
    out->subGroupSizes[out->numSubGroupSizes++] = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t hDevice,
                                        ze_device_module_properties_t *pModuleProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ze_device_module_properties_t *out = pModuleProperties;
  ZT_STRUCT(out, DEVICE_MODULE_PROPERTIES);
  CLEAR(out);
  out->spirvVersionSupported = zt_config.current ? ZE_MAKE_VERSION(1, 4) : ZE_MAKE_VERSION(1, 2);
  out->flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
               (zt_opencl.fp16 ? ZE_DEVICE_MODULE_FLAG_FP16 : 0) |
               (zt_opencl.fp64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0);
  out->fp32flags = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                   ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA;
  out->fp16flags = zt_opencl.fp16 ? out->fp32flags : 0;
  out->fp64flags = zt_opencl.fp64 ? out->fp32flags : 0;
  out->maxArgumentsSize = zt_opencl.argument_bytes;
  out->printfBufferSize = 1 << 20;
  out->nativeKernelSupported = (ze_native_kernel_uuid_t){{'w', 'h', 'e', 'r', 'r', 'y'}};

  ze_float_atomic_ext_properties_t *atomics =
      zt_find_next(out->pNext, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES);
  if (atomics) {
    atomics->fp16Flags = 0;
    atomics->fp32Flags = zt_opencl.float_atomics
                             ? ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE |
                                   ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
                                   ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX |
                                   ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
                                   ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD |
                                   ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX
                             : 0;
    atomics->fp64Flags = zt_opencl.fp64 ? atomics->fp32Flags : 0;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(
    ze_device_handle_t hDevice, uint32_t *pCount,
    ze_command_queue_group_properties_t *pCommandQueueGroupProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_POINTER(pCount);
  uint32_t count = zt_enumerate(pCount, pCommandQueueGroupProperties, ZT_QUEUE_GROUPS);
  for (uint32_t i = 0; i < count; i++) {
    const zt_queue_group *group = zt_device_queue_group(device, i);
    ze_command_queue_group_properties_t *out = &pCommandQueueGroupProperties[i];
    ZT_STRUCT(out, COMMAND_QUEUE_GROUP_PROPERTIES);
    out->flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                 (group->computes ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
    out->maxMemoryFillPatternSize = group->max_fill_pattern;
    out->numQueues = group->queues;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t hDevice, uint32_t *pCount,
                                        ze_device_memory_properties_t *pMemProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_POINTER(pCount);
  if (!zt_enumerate(pCount, pMemProperties, 1)) return ZE_RESULT_SUCCESS;
  ZT_STRUCT(pMemProperties, DEVICE_MEMORY_PROPERTIES);
  CLEAR(pMemProperties);
  pMemProperties->maxClockRate = 1000;
  pMemProperties->maxBusWidth = 64;
  pMemProperties->totalSize = zt_config.memory;
  snprintf(pMemProperties->name, sizeof pMemProperties->name, "DDR");
  return ZE_RESULT_SUCCESS;
}

ze_result_t
zeDeviceGetMemoryAccessProperties(ze_device_handle_t hDevice,
                                  ze_device_memory_access_properties_t *pMemAccessProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ze_device_memory_access_properties_t *out = pMemAccessProperties;
  ZT_STRUCT(out, DEVICE_MEMORY_ACCESS_PROPERTIES);
  CLEAR(out);
  out->hostAllocCapabilities = out->deviceAllocCapabilities =
      out->sharedSingleDeviceAllocCapabilities = out->sharedCrossDeviceAllocCapabilities =
          ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCacheProperties(ze_device_handle_t hDevice, uint32_t *pCount,
                                       ze_device_cache_properties_t *pCacheProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_POINTER(pCount);
  if (!zt_enumerate(pCount, pCacheProperties, 1)) return ZE_RESULT_SUCCESS;
  ZT_STRUCT(pCacheProperties, DEVICE_CACHE_PROPERTIES);
  pCacheProperties->flags = 0;
  pCacheProperties->cacheSize = 1 << 20;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetImageProperties(ze_device_handle_t hDevice,
                                       ze_device_image_properties_t *pImageProperties) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_STRUCT(pImageProperties, DEVICE_IMAGE_PROPERTIES);
  CLEAR(pImageProperties); // Zero limits mean no images.
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t hDevice, ze_device_handle_t hPeerDevice,
                                  ze_bool_t *value) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_GET(device, peer, hPeerDevice);
  ZT_POINTER(value);
  *value = device->index == peer->index || zt_config.peer;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetP2PProperties(ze_device_handle_t hDevice, ze_device_handle_t hPeerDevice,
                                     ze_device_p2p_properties_t *pP2PProperties) {
  ze_bool_t reaches;
  ZT_TRY(zeDeviceCanAccessPeer(hDevice, hPeerDevice, &reaches));
  ZT_ENTER;
  ZT_STRUCT(pP2PProperties, DEVICE_P2P_PROPERTIES);
  pP2PProperties->flags = reaches ? ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS : 0;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetStatus(ze_device_handle_t hDevice) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  return device->lost_contexts ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetGlobalTimestamps(ze_device_handle_t hDevice, uint64_t *hostTimestamp,
                                        uint64_t *deviceTimestamp) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_POINTER(hostTimestamp && deviceTimestamp);
  *hostTimestamp = zt_now();
  *deviceTimestamp = zt_global_timestamp();
  return ZE_RESULT_SUCCESS;
}
