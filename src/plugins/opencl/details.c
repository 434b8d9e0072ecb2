// The facts about a device that only users ask for. What the driver does not answer stays zero.
#include "query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// OpenCL numbers the last two the other way round.
static uint32_t float_traits(cl_device_fp_config config) {
  _Static_assert(CL_FP_DENORM == WHR_FLOAT_DENORMALS && CL_FP_FMA == WHR_FLOAT_FMA, "one order");
  return (uint32_t)(config & (2 * CL_FP_FMA - 1)) |
         (config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? WHR_FLOAT_ROUNDED_DIVIDE_SQRT : 0) |
         (config & CL_FP_SOFT_FLOAT ? WHR_FLOAT_IN_SOFTWARE : 0);
}

static void read_scalars(ocl_query *query, whr_device_info *info) {
#define WIDTHS(TYPE) CL_DEVICE_PREFERRED_VECTOR_WIDTH_##TYPE, CL_DEVICE_NATIVE_VECTOR_WIDTH_##TYPE
  static const struct {
    cl_device_info preferred, native, config;
    uint64_t needs;
  } types[WHR_SCALAR_COUNT] = {
      [WHR_SCALAR_INT8] = {WIDTHS(CHAR), 0, 0},
      [WHR_SCALAR_INT16] = {WIDTHS(SHORT), 0, 0},
      [WHR_SCALAR_INT32] = {WIDTHS(INT), 0, 0},
      [WHR_SCALAR_INT64] = {WIDTHS(LONG), 0, 0},
      [WHR_SCALAR_FP16] = {WIDTHS(HALF), CL_DEVICE_HALF_FP_CONFIG, WHR_FEATURE_FP16},
      [WHR_SCALAR_FP32] = {WIDTHS(FLOAT), CL_DEVICE_SINGLE_FP_CONFIG, 0},
      [WHR_SCALAR_FP64] = {WIDTHS(DOUBLE), CL_DEVICE_DOUBLE_FP_CONFIG, WHR_FEATURE_FP64}};
#undef WIDTHS
  for (size_t i = 0; i < WHR_SCALAR_COUNT; i++) {
    if (types[i].needs & ~info->features) continue;
    cl_uint preferred = ocl_query_uint(query, types[i].preferred);
    info->scalars[i] = (whr_scalar_info){
        preferred ? preferred : 1, ocl_query_uint(query, types[i].native),
        types[i].config ? float_traits(ocl_query_ulong(query, types[i].config)) : 0};
  }
}

static uint32_t read_atomics(ocl_query *query, cl_version version, cl_device_info parameter) {
  // Before 3.0 none of these was optional.
  cl_ulong has =
      version < CL_MAKE_VERSION(3, 0, 0) ? ~(cl_ulong)0 : ocl_query_ulong(query, parameter);
  return (has & CL_DEVICE_ATOMIC_ORDER_ACQ_REL ? WHR_ATOMIC_ACQUIRE_RELEASE : 0) |
         (has & CL_DEVICE_ATOMIC_ORDER_SEQ_CST ? WHR_ATOMIC_SEQUENTIAL : 0) |
         (has & CL_DEVICE_ATOMIC_SCOPE_DEVICE ? WHR_ATOMIC_DEVICE_SCOPE : 0) |
         (has & CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES ? WHR_ATOMIC_SYSTEM_SCOPE : 0);
}

static uint64_t read_traits(ocl_query *query) {
  uint64_t traits = 0;
  if (ocl_query_uint(query, CL_DEVICE_ERROR_CORRECTION_SUPPORT))
    traits |= WHR_TRAIT_ERROR_CORRECTION;
  if (ocl_query_uint(query, CL_DEVICE_HOST_UNIFIED_MEMORY)) traits |= WHR_TRAIT_INTEGRATED;
  if (ocl_query_uint(query, CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL)
    traits |= WHR_TRAIT_DEDICATED_LOCAL_MEMORY;
  if (ocl_query_uint(query, CL_DEVICE_PREFERRED_INTEROP_USER_SYNC))
    traits |= WHR_TRAIT_PREFERS_USER_SYNC;
  if (ocl_query_uint(query, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS))
    traits |= WHR_TRAIT_INDEPENDENT_SUB_GROUPS;
  cl_uint cache = ocl_query_uint(query, CL_DEVICE_GLOBAL_MEM_CACHE_TYPE);
  if (cache != CL_NONE) traits |= WHR_TRAIT_READ_CACHE;
  if (cache == CL_READ_WRITE_CACHE) traits |= WHR_TRAIT_WRITE_CACHE;
  char *profile = ocl_query_string(query, CL_DEVICE_PROFILE);
  if (profile && strcmp(profile, "EMBEDDED_PROFILE") == 0) traits |= WHR_TRAIT_EMBEDDED_PROFILE;
  free(profile);
  return traits;
}

static void read_bus(ocl_query *query, whr_device_info *info) {
  if (!info->extensions) return;
  if (strstr(info->extensions, "cl_intel_device_attribute_query"))
    info->device_id = ocl_query_uint(query, CL_DEVICE_ID_INTEL);
  if (!strstr(info->extensions, "cl_khr_pci_bus_info")) return;
  ocl_query own = {.device = query->device};
  cl_device_pci_bus_info_khr bus;
  ocl_query_bytes(&own, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus);
  if (own.code == CL_SUCCESS)
    snprintf(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.%x",
             bus.pci_domain & 0xffff, bus.pci_bus & 0xff, bus.pci_device & 0xff,
             bus.pci_function & 7);
}

static void put_names(FILE *out, ocl_query *query, cl_device_info parameter) {
  size_t count;
  cl_name_version *all = ocl_query_array(query, parameter, sizeof *all, &count);
  for (size_t i = 0; i < count; i++) {
    cl_version version = all[i].version;
    if (parameter == CL_DEVICE_OPENCL_C_ALL_VERSIONS)
      fprintf(out, "CL%u.%u=%u ", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version), version);
    else
      fprintf(out, "%.*s=%u ", (int)sizeof all[i].name, all[i].name, version);
  }
  free(all);
}

static char *read_opencl_c(ocl_query *query, cl_version version) {
  static const unsigned early[][2] = {{1, 0}, {1, 1}, {1, 2}, {2, 0}};
  char *words = NULL;
  size_t size;
  FILE *out = open_memstream(&words, &size);
  if (!out) return NULL;
  cl_version whole = ocl_query_version(query, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C ");
  for (size_t i = 0; i < sizeof early / sizeof *early; i++) {
    cl_version each = CL_MAKE_VERSION(early[i][0], early[i][1], 0);
    if (each <= whole) fprintf(out, "CL%u.%u=%u ", early[i][0], early[i][1], each);
  }
  if (version >= CL_MAKE_VERSION(3, 0, 0)) {
    put_names(out, query, CL_DEVICE_OPENCL_C_ALL_VERSIONS);
    put_names(out, query, CL_DEVICE_OPENCL_C_FEATURES);
    put_names(out, query, CL_DEVICE_EXTENSIONS_WITH_VERSION);
  }
  fclose(out);
  return words;
}

void ocl_device_read_details(whr_plugin_device *device, cl_version version) {
  ocl_query query = {.device = device->id};
  whr_device_info *info = &device->info;
  info->version = ocl_query_string(&query, CL_DEVICE_VERSION);
  info->traits |= read_traits(&query);
  info->atomic_traits = read_atomics(&query, version, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES);
  info->fence_traits = read_atomics(&query, version, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES);
  info->max_sub_groups = ocl_query_uint(&query, CL_DEVICE_MAX_NUM_SUB_GROUPS);
  if (device->nvidia) info->max_sub_groups = (uint32_t)(info->max_group_size / OCL_WARP_SIZE);
  info->cache_line_size = ocl_query_uint(&query, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE);
  info->cache_size = ocl_query_ulong(&query, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  info->printf_buffer_size = ocl_query_size(&query, CL_DEVICE_PRINTF_BUFFER_SIZE);
  info->max_constant_size = ocl_query_ulong(&query, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  info->max_constant_args = ocl_query_uint(&query, CL_DEVICE_MAX_CONSTANT_ARGS);
  info->timer_resolution = (uint32_t)ocl_query_size(&query, CL_DEVICE_PROFILING_TIMER_RESOLUTION);
  info->language = ocl_query_string(&query, CL_DEVICE_OPENCL_C_VERSION);
  info->opencl_c = read_opencl_c(&query, version);
  info->base_alignment = ocl_query_uint(&query, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  read_scalars(&query, info);
  read_bus(&query, info);
  ocl_device_read_partitions(device);
}
