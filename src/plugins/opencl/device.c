// What a device is and can do, in the runtime's terms.
#include "error.h"
#include "query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// cl_ext_float_atomics, which older headers lack.
#ifndef CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
#define CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT 0x4231
#define CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT (1 << 1)
#endif

#define OPENCL(major, minor) CL_MAKE_VERSION(major, minor, 0)

typedef struct survey {
  whr_plugin_device *device;
  ocl_query required; ///< a failure makes the device unusable
  ocl_query optional; ///< a failure reads as "no"
  cl_version version;
  const char *extensions;
} survey;

static bool has(const survey *s, const char *extension) {
  size_t length = strlen(extension);
  for (const char *at = s->extensions; at && (at = strstr(at, extension)); at += length)
    if ((at == s->extensions || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
  return false;
}

static const char *read_text(survey *s, cl_device_info parameter) {
  const char *text = ocl_query_string(&s->required, parameter);
  return text ? text : "unknown";
}

static void read_identity(survey *s, cl_device_type type) {
  whr_plugin_device *device = s->device;
  whr_device_info *info = &device->info;
  info->type = type & CL_DEVICE_TYPE_GPU   ? WHR_DEVICE_GPU
               : type & CL_DEVICE_TYPE_CPU ? WHR_DEVICE_CPU
                                           : WHR_DEVICE_ACCELERATOR;
  info->name = read_text(s, CL_DEVICE_NAME);
  info->vendor = read_text(s, CL_DEVICE_VENDOR);
  info->driver_version = read_text(s, CL_DRIVER_VERSION);
  info->vendor_id = ocl_query_uint(&s->required, CL_DEVICE_VENDOR_ID);
  if (has(s, "cl_khr_device_uuid"))
    ocl_query_bytes(&s->optional, CL_DEVICE_UUID_KHR, sizeof info->uuid, info->uuid);

  // OpenCL has no name for an architecture, and drivers tie their binaries to the device's name.
  info->architecture = info->name;
  const char *platform = device->platform->infos->name;
  device->pocl = strstr(platform, "Portable Computing Language") != NULL;
  device->borrows_waiters = strstr(platform, "Intel") && info->type != WHR_DEVICE_GPU;
  if (device->borrows_waiters) device->desc.flags |= WHR_PLUGIN_DEVICE_STOPS_AT_EXIT;
  // PoCL answers these queries for NVIDIA's hardware too, but its binaries are not PTX.
  device->nvidia = has(s, "cl_nv_device_attribute_query") && !device->pocl;
  if (device->pocl || device->nvidia)
    device->desc.flags |= WHR_PLUGIN_DEVICE_COMPILES_NOTHING_NEW_AT_EXIT;
  if (device->nvidia) {
    info->ptx_target = 10 * ocl_query_uint(&s->required, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                       ocl_query_uint(&s->required, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    snprintf(device->architecture, sizeof device->architecture, "sm_%u", info->ptx_target);
    info->architecture = device->architecture;
    info->sub_group_sizes = OCL_WARP_SIZE; // OpenCL C has none there, but PTX has warps
  }
}

static void read_limits(survey *s) {
  whr_device_info *info = &s->device->info;
  ocl_query *query = &s->required;
  info->compute_units = ocl_query_uint(query, CL_DEVICE_MAX_COMPUTE_UNITS);
  info->clock_mhz = ocl_query_uint(&s->optional, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info->global_memory_size = ocl_query_ulong(query, CL_DEVICE_GLOBAL_MEM_SIZE);
  info->local_memory_size = ocl_query_ulong(query, CL_DEVICE_LOCAL_MEM_SIZE);
  info->max_allocation_size = ocl_query_ulong(query, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info->max_argument_size = ocl_query_size(query, CL_DEVICE_MAX_PARAMETER_SIZE);
  info->max_group_size = ocl_query_size(query, CL_DEVICE_MAX_WORK_GROUP_SIZE);

  size_t count;
  size_t *sizes = ocl_query_array(query, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof *sizes, &count);
  for (size_t i = 0; i < 3; i++) {
    info->max_local_size[i] = i < count ? sizes[i] : 1;
    info->max_group_count[i] = UINT32_MAX;
  }
  free(sizes);
  // OpenCL has no query for these two limits. NVIDIA's offsets are signed 32-bit numbers, and no
  // other GPU is trusted with more.
  info->max_offset = info->type == WHR_DEVICE_CPU ? SIZE_MAX : INT32_MAX;
  s->device->desc.max_fill_pattern = sizeof(cl_long16);
}

static cl_version newest_language(survey *s) {
  cl_version newest = ocl_query_version(&s->optional, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C ");
  if (s->version < OPENCL(3, 0)) return newest;
  // From 3.0 on, that string stops at the last version whose optional features are all there.
  if (s->device->nvidia) newest = OPENCL(3, 0);
  size_t count;
  cl_name_version *all =
      ocl_query_array(&s->optional, CL_DEVICE_OPENCL_C_ALL_VERSIONS, sizeof *all, &count);
  for (size_t i = 0; i < count; i++)
    if (all[i].version > newest) newest = all[i].version;
  free(all);
  return newest;
}

static void read_formats(survey *s) {
  whr_plugin_device *device = s->device;
  whr_device_info *info = &device->info;
  info->formats = WHR_FORMAT_NATIVE | (device->nvidia ? WHR_FORMAT_PTX : 0);
  if (!ocl_query_uint(&s->required, CL_DEVICE_COMPILER_AVAILABLE)) return;
  info->formats |= WHR_FORMAT_OPENCL_C;
  device->language = newest_language(s);

  cl_version spirv = ocl_query_version(&s->optional, CL_DEVICE_IL_VERSION, "SPIR-V_");
  if (spirv && device->platform->create_program_with_il) {
    info->formats |= WHR_FORMAT_SPIRV;
    info->spirv_version = CL_VERSION_MAJOR(spirv) << 16 | CL_VERSION_MINOR(spirv) << 8;
  }
}

static void read_sub_group_sizes(survey *s) {
  size_t count;
  size_t *sizes =
      ocl_query_array(&s->optional, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof *sizes, &count);
  for (size_t i = 0; i < count; i++)
    if (!(sizes[i] & (sizes[i] - 1))) s->device->info.sub_group_sizes |= sizes[i];
  free(sizes);
}

static void read_features(survey *s) {
  ocl_query *query = &s->optional;
  uint64_t *features = &s->device->info.features;
  if (has(s, "cl_khr_fp16")) *features |= WHR_FEATURE_FP16;
  if (has(s, "cl_khr_fp64")) *features |= WHR_FEATURE_FP64;
  if (has(s, "cl_khr_int64_base_atomics") && has(s, "cl_khr_int64_extended_atomics"))
    *features |= WHR_FEATURE_ATOMIC64;
  if (has(s, "cl_ext_float_atomics") &&
      ocl_query_ulong(query, CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT) &
          CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT)
    *features |= WHR_FEATURE_FLOAT_ATOMICS;
  if (has(s, "cl_khr_subgroups") || has(s, "cl_intel_subgroups") ||
      ocl_query_uint(query, CL_DEVICE_MAX_NUM_SUB_GROUPS)) {
    *features |= WHR_FEATURE_SUB_GROUPS;
    if (has(s, "cl_intel_required_subgroup_size")) read_sub_group_sizes(s);
  }
  if (s->version >= OPENCL(3, 0) ? ocl_query_uint(query, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)
                                 : s->device->language >= OPENCL(2, 0))
    *features |= WHR_FEATURE_GENERIC_POINTERS;
  if (ocl_query_ulong(query, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) & CL_QUEUE_PROFILING_ENABLE)
    *features |= WHR_FEATURE_PROFILING;
}

static bool read_usm(survey *s) {
  whr_plugin_device *device = s->device;
  ocl_query *query = &s->optional;
  const cl_ulong access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  if (!has(s, "cl_intel_unified_shared_memory") || !device->platform->usm.free ||
      !(ocl_query_ulong(query, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL) & access))
    return false;

  device->memory = OCL_MEMORY_USM;
  device->info.features |= WHR_FEATURE_DEVICE_MEMORY;
  cl_ulong host = ocl_query_ulong(query, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL);
  if (host & access) device->info.features |= WHR_FEATURE_HOST_MEMORY;
  cl_ulong shared = ocl_query_ulong(query, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
  if (shared & access) device->info.features |= WHR_FEATURE_SHARED_MEMORY;
  const cl_ulong atomics = CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
  if (host & atomics) device->info.traits |= WHR_TRAIT_ATOMIC_HOST_MEMORY;
  if (shared & atomics) device->info.traits |= WHR_TRAIT_ATOMIC_SHARED_MEMORY;
  if (device->info.type != WHR_DEVICE_CPU &&
      !(shared & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL))
    device->desc.flags |= WHR_PLUGIN_DEVICE_MOVES_WHOLE_ALLOCATIONS;
  return true;
}

static void read_svm(survey *s) {
  whr_plugin_device *device = s->device;
  cl_ulong svm = ocl_query_ulong(&s->optional, CL_DEVICE_SVM_CAPABILITIES);
  if (!(svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)) return;

  device->memory = OCL_MEMORY_COARSE_SVM;
  device->desc.flags |= WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS;
  device->info.features |= WHR_FEATURE_DEVICE_MEMORY;
  if (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) {
    device->memory = svm & CL_DEVICE_SVM_ATOMICS ? OCL_MEMORY_ATOMIC_SVM : OCL_MEMORY_FINE_SVM;
    device->info.features |= WHR_FEATURE_HOST_MEMORY | WHR_FEATURE_SHARED_MEMORY;
  }
  if (device->memory == OCL_MEMORY_ATOMIC_SVM)
    device->info.traits |= WHR_TRAIT_ATOMIC_HOST_MEMORY | WHR_TRAIT_ATOMIC_SHARED_MEMORY;
}

static const char *find_obstacle(survey *s, cl_device_type type) {
  ocl_query *query = &s->required;
  if (!ocl_query_uint(query, CL_DEVICE_AVAILABLE)) return "the driver says that it is unavailable";
  if (type & CL_DEVICE_TYPE_CUSTOM) return "it is a custom device, which runs only its own kernels";
  if (ocl_query_uint(query, CL_DEVICE_ADDRESS_BITS) != 64) return "its addresses are not 64-bit";
  if (!ocl_query_uint(query, CL_DEVICE_ENDIAN_LITTLE) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
    return "its byte order is not the host's";
  if (s->device->memory == OCL_MEMORY_NONE)
    return "it has neither unified shared memory (cl_intel_unified_shared_memory) nor shared "
           "virtual memory (SVM), and Wherry needs pointers to device memory";
  if (s->version < OPENCL(2, 0) || s->device->platform->version < OPENCL(2, 0))
    return "its driver is older than OpenCL 2.0";
  return NULL;
}

void ocl_device_describe(whr_plugin_device *device) {
  survey s = {.device = device, .required.device = device->id, .optional.device = device->id};
  s.version = ocl_query_version(&s.required, CL_DEVICE_VERSION, "OpenCL ");
  device->info.extensions = s.extensions = ocl_query_string(&s.required, CL_DEVICE_EXTENSIONS);
  cl_device_type type = ocl_query_ulong(&s.required, CL_DEVICE_TYPE);

  read_identity(&s, type);
  read_limits(&s);
  read_formats(&s);
  read_features(&s);
  if (!read_usm(&s)) read_svm(&s);
  ocl_device_read_details(device, s.version);
  // NVIDIA's driver stages pageable memory during the call, and any driver that does DMA may.
  if (device->info.type != WHR_DEVICE_CPU) device->desc.flags |= WHR_PLUGIN_DEVICE_READS_HOST_EARLY;
  device->desc.platform = &device->platform->infos[device->memory];

  device->desc.unusable = find_obstacle(&s, type);
  if (s.required.code != CL_SUCCESS) {
    snprintf(device->unusable, sizeof device->unusable, "clGetDeviceInfo(0x%04X) failed with %s",
             s.required.parameter, ocl_name(s.required.code).text);
    device->desc.unusable = device->unusable;
  }
}
