// The plugin's entry: finds the platforms and their devices, and gives the table.
#include "error.h"
#include "graph.h"
#include "identity.h"
#include "query.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const whr_plugin_host *ocl_host;

// These last as long as the process, and do not change after `whr_plugin_init`.
static ocl_platform *platforms;
static cl_uint platforms_found;
static const whr_plugin_device_desc **devices;
static whr_plugin table = {
    WHR_PLUGIN_HEADER,
    .context_create = ocl_context_create,
    .context_destroy = ocl_context_destroy,
    .memory_alloc = ocl_memory_alloc,
    .memory_free = ocl_memory_free,
    .program_build = ocl_program_build,
    .program_get_binary = ocl_program_get_binary,
    .program_destroy = ocl_program_destroy,
    .kernel_create = ocl_kernel_create,
    .kernel_set_allocations = ocl_kernel_set_allocations,
    .kernel_destroy = ocl_kernel_destroy,
    .stream_create = ocl_stream_create,
    .stream_destroy = ocl_stream_destroy,
    .stream_launch = ocl_stream_launch,
    .stream_copy = ocl_stream_copy,
    .stream_fill = ocl_stream_fill,
    .stream_mark = ocl_stream_mark,
    .stream_wait_event = ocl_stream_wait_event,
    .stream_flush = ocl_stream_flush,
    .stream_finish = ocl_stream_finish,
    .event_wait = ocl_event_wait,
    .event_query = ocl_event_query,
    .event_get_times = ocl_event_get_times,
    .event_destroy = ocl_event_destroy,
    .program_get_log = ocl_program_get_log,
    .device_partition = ocl_device_partition,
    .native_get = ocl_native_get,
    .native_retain = ocl_native_retain,
    .native_describe = ocl_native_describe,
    .stream_fence = ocl_stream_fence,
    .device_import = ocl_device_import,
    .context_import = ocl_context_import,
    .stream_import = ocl_stream_import,
    .event_import = ocl_event_import,
    .native_memory_get_size = ocl_native_memory_get_size,
    .native_memory_copy = ocl_native_memory_copy,
    .native_memory_release = ocl_native_memory_release,
    .native_memory_create = ocl_native_memory_create,
    .native_release = ocl_native_release,
    .native_get_code = ocl_native_get_code,
    .device_identify = ocl_device_identify,
    .graph_create = ocl_graph_create,
    .stream_run_graph = ocl_stream_run_graph,
    .graph_destroy = ocl_graph_destroy,
};

#define EXTENSION(platform, name)                                                                  \
  ((name##_fn)clGetExtensionFunctionAddressForPlatform((platform)->id, #name))

static void find_usm(ocl_platform *platform) {
  ocl_pointer_calls *calls = &platform->usm.calls;
  *calls = (ocl_pointer_calls){EXTENSION(platform, clSetKernelArgMemPointerINTEL),
                               EXTENSION(platform, clEnqueueMemcpyINTEL),
                               EXTENSION(platform, clEnqueueMemFillINTEL),
                               "clSetKernelArgMemPointerINTEL",
                               "clEnqueueMemcpyINTEL",
                               "clEnqueueMemFillINTEL"};
  platform->usm.alloc_host = EXTENSION(platform, clHostMemAllocINTEL);
  platform->usm.alloc_device = EXTENSION(platform, clDeviceMemAllocINTEL);
  platform->usm.alloc_shared = EXTENSION(platform, clSharedMemAllocINTEL);
  if (calls->set_argument && calls->copy && calls->fill && platform->usm.alloc_host &&
      platform->usm.alloc_device && platform->usm.alloc_shared)
    platform->usm.free = EXTENSION(platform, clMemFreeINTEL);
}

/// The plugin imports nothing newer than OpenCL 2.0, or old loaders could not load it. A newer call
/// comes from the loader if it has it, so that layers see it, and else from the driver's own table.
#define NEWER_CALL(platform, name)                                                                 \
  (dlsym(RTLD_DEFAULT, #name) ? (cl_api_##name)dlsym(RTLD_DEFAULT, #name)                          \
                              : (*(const cl_icd_dispatch **)(platform)->id)->name)

static void find_spirv(ocl_platform *platform) {
  platform->create_program_with_il = platform->version >= CL_MAKE_VERSION(2, 1, 0)
                                         ? NEWER_CALL(platform, clCreateProgramWithIL)
                                         : EXTENSION(platform, clCreateProgramWithILKHR);
}

static const char *platform_text(ocl_query *query, cl_platform_info parameter) {
  const char *text = ocl_query_string(query, parameter);
  return text ? text : "unknown";
}

static void describe_platform(ocl_platform *platform) {
  ocl_query query = {.platform = platform->id};
  whr_platform_info info = {.struct_size = sizeof info,
                            .name = platform_text(&query, CL_PLATFORM_NAME),
                            .vendor = platform_text(&query, CL_PLATFORM_VENDOR),
                            .version = platform_text(&query, CL_PLATFORM_VERSION),
                            .extensions = ocl_query_string(&query, CL_PLATFORM_EXTENSIONS),
                            .profile = ocl_query_string(&query, CL_PLATFORM_PROFILE)};
  for (size_t i = 0; i < OCL_MEMORY_MODELS; i++) platform->infos[i] = info;
  platform->version = ocl_query_version(&query, CL_PLATFORM_VERSION, "OpenCL ");
  // An older driver's table ends before the entry that gives extension functions.
  if (platform->version < CL_MAKE_VERSION(1, 2, 0)) return;
  find_usm(platform);
  find_spirv(platform);
  if (platform->version >= CL_MAKE_VERSION(2, 1, 0))
    platform->get_sub_group_info = NEWER_CALL(platform, clGetKernelSubGroupInfo);
}

const ocl_platform *ocl_platform_find(cl_platform_id id) {
  for (cl_uint i = 0; i < platforms_found; i++)
    if (platforms[i].id == id) return &platforms[i];
  return NULL;
}

whr_plugin_device *ocl_device_create(const ocl_platform *platform, cl_device_id id) {
  whr_plugin_device *device = calloc(1, sizeof *device);
  if (!device) return NULL;
  device->platform = platform;
  device->id = id;
  device->info.struct_size = sizeof device->info;
  device->desc = (whr_plugin_device_desc){.struct_size = sizeof device->desc,
                                          .handle = device,
                                          .platform = platform->infos,
                                          .info = &device->info};
  return device;
}

static whr_plugin_device *add_device(const ocl_platform *platform, cl_device_id id) {
  const whr_plugin_device_desc **grown =
      realloc(devices, (table.device_count + 1) * sizeof(whr_plugin_device_desc *));
  if (!grown) return NULL;
  table.devices = devices = grown;
  whr_plugin_device *device = ocl_device_create(platform, id);
  if (device) devices[table.device_count++] = &device->desc;
  return device;
}

/// A platform that cannot list its devices stands in for them, so that the user sees why.
static bool add_broken_platform(const ocl_platform *platform, cl_int code) {
  whr_plugin_device *device = add_device(platform, NULL);
  if (!device) return false;
  whr_device_info *info = &device->info;
  info->type = WHR_DEVICE_ACCELERATOR;
  info->name = platform->infos->name;
  info->vendor = info->driver_version = info->architecture = "";
  snprintf(device->unusable, sizeof device->unusable,
           "the platform cannot list its devices: clGetDeviceIDs failed with %s",
           ocl_name(code).text);
  device->desc.unusable = device->unusable;
  return true;
}

/// False if host memory ran out.
static bool add_devices(const ocl_platform *platform) {
  cl_uint count = 0;
  cl_int code = clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
  if (code == CL_DEVICE_NOT_FOUND || (code == CL_SUCCESS && !count)) {
    ocl_host->log(WHR_LOG_INFO, "OpenCL platform '%s' has no device", platform->infos->name);
    return true;
  }
  if (code != CL_SUCCESS) return add_broken_platform(platform, code);

  cl_device_id *ids = calloc(count, sizeof(cl_device_id));
  if (!ids) return false;
  code = clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, count, ids, NULL);
  bool ok = code == CL_SUCCESS || add_broken_platform(platform, code);
  for (cl_uint i = 0; ok && code == CL_SUCCESS && i < count; i++) {
    whr_plugin_device *device = add_device(platform, ids[i]);
    if (device) ocl_device_describe(device);
    ok = device != NULL;
  }
  free(ids);
  return ok;
}

/// By way of the context, since the program may have released the queue. NULL if unknown.
static cl_platform_id platform_of(cl_event event) {
  cl_context context = NULL;
  cl_device_id ids[64] = {NULL};
  cl_platform_id id = NULL;
  clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL);
  if (context) clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof ids, ids, NULL);
  if (ids[0]) clGetDeviceInfo(ids[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &id, NULL);
  return id;
}

bool ocl_event_borrows_waiters(cl_event event) {
  for (size_t i = 0; i < table.device_count; i++) {
    const whr_plugin_device *device = devices[i]->handle;
    if (!device->borrows_waiters) continue;
    cl_platform_id id = platform_of(event);
    if (!id || id == device->platform->id) return true;
  }
  return false;
}

static whr_status fail_no_device(cl_uint platform_count) {
  char names[512] = "";
  for (cl_uint i = 0; i < platform_count; i++) {
    size_t used = strlen(names);
    snprintf(names + used, sizeof names - used, "%s'%s'", i ? ", " : "", platforms[i].infos->name);
  }
  return ocl_host->fail(WHR_ERROR_NO_DEVICE,
                        "no OpenCL platform has a device (found %s). Check that you may open the "
                        "GPU's files under /dev, or install a CPU driver such as PoCL",
                        names);
}

// Khronos's loader cuts these lists at their colons, in the environment itself. A program that the
// process starts later would inherit only the first driver.
static cl_int start_loader(cl_uint *out_platform_count) {
  enum { LISTS = 2 };
  static const char *const names[LISTS] = {"OCL_ICD_FILENAMES", "OPENCL_LAYERS"};
  char *lists[LISTS];
  size_t lengths[LISTS];
  for (size_t i = 0; i < LISTS; i++) {
    lists[i] = getenv(names[i]);
    lengths[i] = lists[i] ? strlen(lists[i]) : 0;
  }
  cl_int code = clGetPlatformIDs(0, NULL, out_platform_count);
  for (size_t i = 0; i < LISTS; i++)
    for (size_t at = 0; at < lengths[i] && lists[i] == getenv(names[i]); at++)
      if (!lists[i][at]) lists[i][at] = ':';
  return code;
}

whr_status whr_plugin_init(const whr_plugin_host *host, const whr_plugin **out_plugin) {
  whr_status status = whr_plugin_check_host(host);
  if (status != WHR_OK) return status;
  ocl_host = host;

  cl_uint count = 0;
  cl_int code = start_loader(&count);
  if (code != CL_SUCCESS || !count) return ocl_fail_no_platform(code);
  cl_platform_id *ids = calloc(count, sizeof(cl_platform_id));
  platforms = calloc(count, sizeof *platforms);
  bool ok = ids && platforms;
  if (ok) code = clGetPlatformIDs(count, ids, NULL);
  for (cl_uint i = 0; ok && code == CL_SUCCESS && i < count; i++) {
    platforms[platforms_found++].id = ids[i];
    describe_platform(&platforms[i]);
    ok = add_devices(&platforms[i]);
  }
  free(ids);

  if (!ok) return ocl_fail_memory("the list of OpenCL devices");
  if (code != CL_SUCCESS) return ocl_fail("clGetPlatformIDs", code);
  if (!table.device_count) return fail_no_device(count);
  *out_plugin = &table;
  return WHR_OK;
}
