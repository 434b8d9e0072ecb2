// The function tables that the loader asks for. Entries left null are unsupported, and the loader
// answers for them with an error.
#include "list.h"

#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

// Where entries newer than our headers lie in their tables.
enum { INIT_DRIVERS_SLOT = 1, LIST_SYNCHRONIZE_SLOT = 28 };

typedef void (*any_function)(void);

static ze_result_t check(ze_api_version_t version, const void *table) {
  if (!table) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  if (ZE_MAJOR_VERSION(version) != 1) return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
  return zt_configure() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

// A loader older than the entry has no room for it.
static void set_newer(ze_api_version_t version, unsigned since_minor, void *table, size_t slot,
                      any_function function) {
  if (zt_config.current && ZE_MINOR_VERSION(version) >= since_minor)
    memcpy((char *)table + slot * sizeof function, &function, sizeof function);
}

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnInit = zeInit;
  set_newer(version, 10, pDdiTable, INIT_DRIVERS_SLOT, (any_function)zt_init_drivers);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version, ze_driver_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnGet = zeDriverGet;
  pDdiTable->pfnGetApiVersion = zeDriverGetApiVersion;
  pDdiTable->pfnGetProperties = zeDriverGetProperties;
  pDdiTable->pfnGetExtensionProperties = zeDriverGetExtensionProperties;
  pDdiTable->pfnGetExtensionFunctionAddress = zeDriverGetExtensionFunctionAddress;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnGet = zeDeviceGet;
  pDdiTable->pfnGetSubDevices = zeDeviceGetSubDevices;
  pDdiTable->pfnGetProperties = zeDeviceGetProperties;
  pDdiTable->pfnGetComputeProperties = zeDeviceGetComputeProperties;
  pDdiTable->pfnGetModuleProperties = zeDeviceGetModuleProperties;
  pDdiTable->pfnGetCommandQueueGroupProperties = zeDeviceGetCommandQueueGroupProperties;
  pDdiTable->pfnGetMemoryProperties = zeDeviceGetMemoryProperties;
  pDdiTable->pfnGetMemoryAccessProperties = zeDeviceGetMemoryAccessProperties;
  pDdiTable->pfnGetCacheProperties = zeDeviceGetCacheProperties;
  pDdiTable->pfnGetImageProperties = zeDeviceGetImageProperties;
  pDdiTable->pfnGetP2PProperties = zeDeviceGetP2PProperties;
  pDdiTable->pfnCanAccessPeer = zeDeviceCanAccessPeer;
  pDdiTable->pfnGetStatus = zeDeviceGetStatus;
  pDdiTable->pfnGetGlobalTimestamps = zeDeviceGetGlobalTimestamps;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeContextCreate;
  pDdiTable->pfnCreateEx = zeContextCreateEx;
  pDdiTable->pfnDestroy = zeContextDestroy;
  pDdiTable->pfnGetStatus = zeContextGetStatus;
  pDdiTable->pfnMakeMemoryResident = zeContextMakeMemoryResident;
  pDdiTable->pfnEvictMemory = zeContextEvictMemory;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetCommandQueueProcAddrTable(ze_api_version_t version,
                                           ze_command_queue_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeCommandQueueCreate;
  pDdiTable->pfnDestroy = zeCommandQueueDestroy;
  pDdiTable->pfnExecuteCommandLists = zeCommandQueueExecuteCommandLists;
  pDdiTable->pfnSynchronize = zeCommandQueueSynchronize;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version,
                                          ze_command_list_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeCommandListCreate;
  pDdiTable->pfnCreateImmediate = zeCommandListCreateImmediate;
  pDdiTable->pfnDestroy = zeCommandListDestroy;
  pDdiTable->pfnClose = zeCommandListClose;
  pDdiTable->pfnReset = zeCommandListReset;
  pDdiTable->pfnAppendWriteGlobalTimestamp = zeCommandListAppendWriteGlobalTimestamp;
  pDdiTable->pfnAppendBarrier = zeCommandListAppendBarrier;
  pDdiTable->pfnAppendMemoryRangesBarrier = zeCommandListAppendMemoryRangesBarrier;
  pDdiTable->pfnAppendMemoryCopy = zeCommandListAppendMemoryCopy;
  pDdiTable->pfnAppendMemoryFill = zeCommandListAppendMemoryFill;
  pDdiTable->pfnAppendMemoryCopyRegion = zeCommandListAppendMemoryCopyRegion;
  pDdiTable->pfnAppendMemoryPrefetch = zeCommandListAppendMemoryPrefetch;
  pDdiTable->pfnAppendMemAdvise = zeCommandListAppendMemAdvise;
  pDdiTable->pfnAppendSignalEvent = zeCommandListAppendSignalEvent;
  pDdiTable->pfnAppendWaitOnEvents = zeCommandListAppendWaitOnEvents;
  pDdiTable->pfnAppendEventReset = zeCommandListAppendEventReset;
  pDdiTable->pfnAppendQueryKernelTimestamps = zeCommandListAppendQueryKernelTimestamps;
  pDdiTable->pfnAppendLaunchKernel = zeCommandListAppendLaunchKernel;
  set_newer(version, 6, pDdiTable, LIST_SYNCHRONIZE_SLOT, (any_function)zt_list_synchronize);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetFenceProcAddrTable(ze_api_version_t version, ze_fence_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeFenceCreate;
  pDdiTable->pfnDestroy = zeFenceDestroy;
  pDdiTable->pfnHostSynchronize = zeFenceHostSynchronize;
  pDdiTable->pfnQueryStatus = zeFenceQueryStatus;
  pDdiTable->pfnReset = zeFenceReset;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t version,
                                        ze_event_pool_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeEventPoolCreate;
  pDdiTable->pfnDestroy = zeEventPoolDestroy;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t version, ze_event_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeEventCreate;
  pDdiTable->pfnDestroy = zeEventDestroy;
  pDdiTable->pfnHostSignal = zeEventHostSignal;
  pDdiTable->pfnHostSynchronize = zeEventHostSynchronize;
  pDdiTable->pfnQueryStatus = zeEventQueryStatus;
  pDdiTable->pfnHostReset = zeEventHostReset;
  pDdiTable->pfnQueryKernelTimestamp = zeEventQueryKernelTimestamp;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t version, ze_module_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeModuleCreate;
  pDdiTable->pfnDestroy = zeModuleDestroy;
  pDdiTable->pfnDynamicLink = zeModuleDynamicLink;
  pDdiTable->pfnGetNativeBinary = zeModuleGetNativeBinary;
  pDdiTable->pfnGetKernelNames = zeModuleGetKernelNames;
  pDdiTable->pfnGetProperties = zeModuleGetProperties;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetModuleBuildLogProcAddrTable(ze_api_version_t version,
                                             ze_module_build_log_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnDestroy = zeModuleBuildLogDestroy;
  pDdiTable->pfnGetString = zeModuleBuildLogGetString;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t version, ze_kernel_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnCreate = zeKernelCreate;
  pDdiTable->pfnDestroy = zeKernelDestroy;
  pDdiTable->pfnSetGroupSize = zeKernelSetGroupSize;
  pDdiTable->pfnSuggestGroupSize = zeKernelSuggestGroupSize;
  pDdiTable->pfnSetArgumentValue = zeKernelSetArgumentValue;
  pDdiTable->pfnSetIndirectAccess = zeKernelSetIndirectAccess;
  pDdiTable->pfnGetIndirectAccess = zeKernelGetIndirectAccess;
  pDdiTable->pfnGetProperties = zeKernelGetProperties;
  pDdiTable->pfnGetName = zeKernelGetName;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetKernelExpProcAddrTable(ze_api_version_t version,
                                        ze_kernel_exp_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnSetGlobalOffsetExp = zeKernelSetGlobalOffsetExp;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetMemProcAddrTable(ze_api_version_t version, ze_mem_dditable_t *pDdiTable) {
  ZT_TRY(check(version, pDdiTable));
  pDdiTable->pfnAllocShared = zeMemAllocShared;
  pDdiTable->pfnAllocDevice = zeMemAllocDevice;
  pDdiTable->pfnAllocHost = zeMemAllocHost;
  pDdiTable->pfnFree = zeMemFree;
  pDdiTable->pfnFreeExt = zeMemFreeExt;
  pDdiTable->pfnGetAllocProperties = zeMemGetAllocProperties;
  pDdiTable->pfnGetAddressRange = zeMemGetAddressRange;
  return ZE_RESULT_SUCCESS;
}

// An old loader drops a driver that lacks any getter, even of a table it leaves empty.
#define EMPTY_TABLE(api, Name, name)                                                               \
  ze_result_t api##Get##Name##ProcAddrTable(ze_api_version_t version,                              \
                                            api##_##name##_dditable_t *pDdiTable) {                \
    return check(version, pDdiTable);                                                              \
  }

EMPTY_TABLE(ze, DeviceExp, device_exp)
EMPTY_TABLE(ze, Image, image)
EMPTY_TABLE(ze, ImageExp, image_exp)
EMPTY_TABLE(ze, EventExp, event_exp)
EMPTY_TABLE(ze, Sampler, sampler)
EMPTY_TABLE(ze, PhysicalMem, physical_mem)
EMPTY_TABLE(ze, VirtualMem, virtual_mem)
EMPTY_TABLE(ze, FabricVertexExp, fabric_vertex_exp)
EMPTY_TABLE(ze, FabricEdgeExp, fabric_edge_exp)
EMPTY_TABLE(zet, Device, device)
EMPTY_TABLE(zet, Context, context)
EMPTY_TABLE(zet, CommandList, command_list)
EMPTY_TABLE(zet, Module, module)
EMPTY_TABLE(zet, Kernel, kernel)
EMPTY_TABLE(zet, MetricGroup, metric_group)
EMPTY_TABLE(zet, MetricGroupExp, metric_group_exp)
EMPTY_TABLE(zet, Metric, metric)
EMPTY_TABLE(zet, MetricStreamer, metric_streamer)
EMPTY_TABLE(zet, MetricQueryPool, metric_query_pool)
EMPTY_TABLE(zet, MetricQuery, metric_query)
EMPTY_TABLE(zet, TracerExp, tracer_exp)
EMPTY_TABLE(zet, Debug, debug)
EMPTY_TABLE(zes, Driver, driver)
EMPTY_TABLE(zes, Device, device)
EMPTY_TABLE(zes, Scheduler, scheduler)
EMPTY_TABLE(zes, PerformanceFactor, performance_factor)
EMPTY_TABLE(zes, Power, power)
EMPTY_TABLE(zes, Frequency, frequency)
EMPTY_TABLE(zes, Engine, engine)
EMPTY_TABLE(zes, Standby, standby)
EMPTY_TABLE(zes, Firmware, firmware)
EMPTY_TABLE(zes, Memory, memory)
EMPTY_TABLE(zes, FabricPort, fabric_port)
EMPTY_TABLE(zes, Temperature, temperature)
EMPTY_TABLE(zes, Psu, psu)
EMPTY_TABLE(zes, Fan, fan)
EMPTY_TABLE(zes, Led, led)
EMPTY_TABLE(zes, Ras, ras)
EMPTY_TABLE(zes, Diagnostics, diagnostics)
