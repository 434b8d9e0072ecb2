// Sub-devices.
#include "error.h"
#include "query.h"

#include <stdlib.h>

_Static_assert(CL_DEVICE_AFFINITY_DOMAIN_NUMA == WHR_DOMAIN_NUMA &&
                   CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE == WHR_DOMAIN_L1_CACHE &&
                   CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE == WHR_DOMAIN_NEXT,
               "the two sets of flags are in one order");

// The runtime makes one call at a time that adds to it.
static whr_plugin_device *made;

static uint32_t kind_of(cl_device_partition_property property) {
  return property == CL_DEVICE_PARTITION_EQUALLY              ? WHR_PARTITION_EQUALLY
         : property == CL_DEVICE_PARTITION_BY_COUNTS          ? WHR_PARTITION_BY_COUNTS
         : property == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN ? WHR_PARTITION_BY_DOMAIN
                                                              : 0;
}

cl_device_id ocl_device_parent(cl_device_id id) {
  cl_device_id parent;
  ocl_query_bytes(&(ocl_query){.device = id}, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id),
                  &parent);
  return parent;
}

void ocl_device_read_partitions(whr_plugin_device *device) {
  ocl_query query = {.device = device->id};
  whr_device_info *info = &device->info;
  size_t count;
  cl_device_partition_property *list =
      ocl_query_array(&query, CL_DEVICE_PARTITION_TYPE, sizeof *list, &count);
  if (count) info->made_by = kind_of(list[0]);
  if (count > 1 && info->made_by == WHR_PARTITION_BY_DOMAIN)
    info->made_in_domain = (uint32_t)list[1] & (WHR_DOMAIN_NEXT - 1);
  free(list);

  // Drivers go on offering to split what has one compute unit, and then refuse.
  cl_uint most = ocl_query_uint(&query, CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
  if (most < 2) return;
  list = ocl_query_array(&query, CL_DEVICE_PARTITION_PROPERTIES, sizeof *list, &count);
  for (size_t i = 0; i < count; i++) info->partition_kinds |= kind_of(list[i]);
  free(list);
  if (info->partition_kinds & WHR_PARTITION_BY_DOMAIN)
    info->domains =
        ocl_query_ulong(&query, CL_DEVICE_PARTITION_AFFINITY_DOMAIN) & (2 * WHR_DOMAIN_NEXT - 1);
  if (!info->domains) info->partition_kinds &= ~(uint32_t)WHR_PARTITION_BY_DOMAIN;
  if (info->partition_kinds) info->max_sub_devices = most;
}

/// The caller frees it.
static cl_device_partition_property *properties_of(const whr_partition *how) {
  bool by_counts = how->kind == WHR_PARTITION_BY_COUNTS;
  // The zeros end the counts, and then the list.
  cl_device_partition_property *list = calloc((by_counts ? how->count : 0) + 3, sizeof *list);
  if (!list) return NULL;
  if (by_counts) {
    list[0] = CL_DEVICE_PARTITION_BY_COUNTS;
    for (size_t i = 0; i < how->count; i++)
      list[1 + i] = (cl_device_partition_property)how->counts[i];
  } else if (how->kind == WHR_PARTITION_EQUALLY) {
    list[0] = CL_DEVICE_PARTITION_EQUALLY;
    list[1] = (cl_device_partition_property)how->units;
  } else {
    list[0] = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
    list[1] = how->domain;
  }
  return list;
}

static void keep(whr_plugin_device *device) {
  ocl_device_describe(device);
  device->desc.flags |= WHR_PLUGIN_DEVICE_NEEDS_OWN_CONTEXT;
  device->next_made = made;
  made = device;
}

/// Takes over the references.
static whr_status wrap_all(const whr_plugin_device *parent, const whr_partition *how, size_t count,
                           const cl_device_id *ids, const whr_plugin_device_desc ***out_devices) {
  const whr_plugin_device_desc **descs = calloc(count, sizeof(whr_plugin_device_desc *));
  size_t done = 0;
  for (whr_plugin_device *device;
       descs && done < count && (device = ocl_device_create(parent->platform, ids[done]));)
    descs[done++] = &device->desc;
  if (!descs || done < count) {
    while (done) free(descs[--done]->handle);
    free(descs);
    for (size_t i = 0; i < count; i++) clReleaseDevice(ids[i]);
    return ocl_fail_memory("sub-devices");
  }
  for (size_t i = 0; i < count; i++) {
    keep(descs[i]->handle);
    descs[i]->handle->info.made_by = how->kind;
  }
  *out_devices = descs;
  return WHR_OK;
}

whr_status ocl_device_partition(whr_plugin_device *device, const whr_partition *how,
                                const whr_plugin_device_desc ***out_devices, size_t *out_count) {
  cl_device_partition_property *properties = properties_of(how);
  if (!properties) return ocl_fail_memory("sub-devices");
  cl_uint count = 0;
  cl_int code = clCreateSubDevices(device->id, properties, 0, NULL, &count);
  if (code == CL_SUCCESS && !count) code = CL_DEVICE_PARTITION_FAILED;
  cl_device_id *ids = code == CL_SUCCESS ? calloc(count, sizeof(cl_device_id)) : NULL;
  if (ids) code = clCreateSubDevices(device->id, properties, count, ids, NULL);
  whr_status status;
  if (code == CL_DEVICE_PARTITION_FAILED)
    status = ocl_fail_as(WHR_ERROR_UNSUPPORTED, "clCreateSubDevices", code);
  else if (code == CL_INVALID_VALUE || code == CL_INVALID_DEVICE_PARTITION_COUNT)
    status = ocl_fail_as(WHR_ERROR_INVALID_VALUE, "clCreateSubDevices", code);
  else if (code != CL_SUCCESS)
    status = ocl_fail("clCreateSubDevices", code);
  else
    status = ids ? wrap_all(device, how, count, ids, out_devices) : ocl_fail_memory("sub-devices");
  free(properties);
  free(ids);
  *out_count = count;
  return status;
}

whr_status ocl_device_import(void *handle, const whr_plugin_device_desc **out_device,
                             void **out_parent) {
  cl_platform_id id;
  ocl_query_bytes(&(ocl_query){.device = handle}, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &id);
  const ocl_platform *platform = ocl_platform_find(id);
  *out_parent = ocl_device_parent(handle);
  if (!platform || !*out_parent)
    return ocl_host->fail(WHR_ERROR_NO_DEVICE, "the cl_device_id is no sub-device");
  whr_plugin_device *device = ocl_device_create(platform, handle);
  if (!device) return ocl_fail_memory("a sub-device");
  whr_status status = ocl_native_retain(WHR_NATIVE_DEVICE, handle);
  if (status != WHR_OK) {
    free(device);
    return status;
  }
  keep(device);
  *out_device = &device->desc;
  return WHR_OK;
}
