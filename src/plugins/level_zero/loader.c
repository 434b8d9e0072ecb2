#include "loader.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define LOADER_FILE "libze_loader.so.1"

lz_loader lz;
const whr_plugin_host *lz_host;

// zeInitDrivers is from API 1.10, and the headers may be older.
enum { INIT_DRIVER_TYPE_DESC = 0x00020021, INIT_DRIVER_TYPE_GPU = 1 };

typedef struct init_drivers_desc {
  uint32_t stype;
  const void *next;
  uint32_t flags;
} init_drivers_desc;

typedef ze_result_t (*init_drivers_fn)(uint32_t *count, ze_driver_handle_t *drivers,
                                       init_drivers_desc *desc);

const char *lz_result_name(ze_result_t result) {
#define NAME(name)                                                                                 \
  case ZE_RESULT_ERROR_##name: return "ZE_RESULT_ERROR_" #name;
  switch (result) {
    // clang-format off
    NAME(DEVICE_LOST) NAME(OUT_OF_HOST_MEMORY) NAME(OUT_OF_DEVICE_MEMORY) NAME(MODULE_BUILD_FAILURE)
    NAME(MODULE_LINK_FAILURE) NAME(DEVICE_REQUIRES_RESET) NAME(DEVICE_IN_LOW_POWER_STATE)
    NAME(INSUFFICIENT_PERMISSIONS) NAME(NOT_AVAILABLE) NAME(DEPENDENCY_UNAVAILABLE)
    NAME(UNINITIALIZED) NAME(UNSUPPORTED_VERSION) NAME(UNSUPPORTED_FEATURE) NAME(INVALID_ARGUMENT)
    NAME(INVALID_NULL_HANDLE) NAME(HANDLE_OBJECT_IN_USE) NAME(INVALID_NULL_POINTER)
    NAME(INVALID_SIZE) NAME(UNSUPPORTED_SIZE) NAME(UNSUPPORTED_ALIGNMENT)
    NAME(INVALID_SYNCHRONIZATION_OBJECT) NAME(INVALID_ENUMERATION) NAME(UNSUPPORTED_ENUMERATION)
    NAME(INVALID_NATIVE_BINARY) NAME(INVALID_KERNEL_NAME) NAME(INVALID_GROUP_SIZE_DIMENSION)
    NAME(INVALID_GLOBAL_WIDTH_DIMENSION) NAME(INVALID_KERNEL_ARGUMENT_INDEX)
    NAME(INVALID_KERNEL_ARGUMENT_SIZE) NAME(INVALID_KERNEL_ATTRIBUTE_VALUE)
    NAME(INVALID_MODULE_UNLINKED) NAME(INVALID_COMMAND_LIST_TYPE) NAME(OVERLAPPING_REGIONS)
    NAME(UNKNOWN)
      // clang-format on
      case ZE_RESULT_NOT_READY:
    return "ZE_RESULT_NOT_READY";
    default : return "an unknown code";
  }
#undef NAME
}

whr_status lz_result_status(ze_result_t result) {
  if (lz_gone()) return WHR_ERROR_DEVICE_LOST;
  switch (result) {
  case ZE_RESULT_ERROR_DEVICE_LOST:
  case ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET: return WHR_ERROR_DEVICE_LOST;
  case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY: return WHR_ERROR_OUT_OF_HOST_MEMORY;
  case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY: return WHR_ERROR_OUT_OF_DEVICE_MEMORY;
  case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE:
  case ZE_RESULT_ERROR_MODULE_LINK_FAILURE:
  case ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED:
  case ZE_RESULT_ERROR_INVALID_NATIVE_BINARY: return WHR_ERROR_BUILD;
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE: return WHR_ERROR_INVALID_ARGUMENT;
  case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
  case ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION: return WHR_ERROR_INVALID_RANGE;
  default: return WHR_ERROR_DRIVER;
  }
}

whr_status lz_fail(const char *call, ze_result_t result) {
  if (lz_gone())
    return lz_host->fail(WHR_ERROR_DEVICE_LOST,
                         "%s cannot be called: the process is exiting and Level Zero has shut down",
                         call);
  return lz_host->fail(lz_result_status(result), "%s failed with %s (0x%x)", call,
                       lz_result_name(result), (unsigned)result);
}

void lz_log_failure(const char *call, ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS && lz_result_status(result) != WHR_ERROR_DEVICE_LOST)
    lz_host->log(WHR_LOG_WARNING, "%s failed with %s", call, lz_result_name(result));
}

// The loader and its drivers shut down in library destructors. This one runs before theirs, as the
// plugin was loaded first, so the program's exit handlers can still use the device.
__attribute__((destructor)) static void let_go(void) { atomic_store(&lz.gone, true); }

bool lz_loader_has(const char *variable) {
  const char *value = getenv(variable);
  return value && *value && strcmp(value, "0") != 0;
}

// The loader's layers are C++ statics, which go among the exit handlers.
static bool has_layers(void) {
  return lz_loader_has("ZE_ENABLE_VALIDATION_LAYER") || lz_loader_has("ZE_ENABLE_TRACING_LAYER");
}

static whr_status bind(void *library) {
#define ENTRY(name) {#name, offsetof(lz_loader, name)},
  static const struct {
    const char *name;
    size_t offset;
  } entries[] = {LZ_FUNCTIONS(ENTRY)};
#undef ENTRY
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
    void *function = dlsym(library, entries[i].name);
    if (!function)
      return lz_host->fail(WHR_ERROR_NO_DEVICE,
                           "the Level Zero loader (" LOADER_FILE ") lacks %s. Install a newer one "
                           "(libze1 on Debian and Ubuntu)",
                           entries[i].name);
    memcpy((char *)&lz + entries[i].offset, &function, sizeof function);
  }
  return WHR_OK;
}

static ze_result_t get_drivers(init_drivers_fn init_drivers, uint32_t *count,
                               ze_driver_handle_t *drivers) {
  init_drivers_desc desc = {.stype = INIT_DRIVER_TYPE_DESC, .flags = INIT_DRIVER_TYPE_GPU};
  return init_drivers ? init_drivers(count, drivers, &desc) : lz.zeDriverGet(count, drivers);
}

static whr_status no_driver(const char *call, const char *outcome) {
  lz_host->fail(WHR_ERROR_NO_DEVICE,
                "no Level Zero driver found a GPU (%s gave %s). For an Intel GPU install "
                "libze-intel-gpu1 (intel-opencl-icd on Debian 12), and check that you may open "
                "/dev/dri/renderD*",
                call, outcome);
  return WHR_ERROR_NO_DEVICE;
}

static whr_status start_drivers(void *library, uint32_t *count, ze_driver_handle_t **out_drivers) {
  init_drivers_fn init_drivers = (init_drivers_fn)dlsym(library, "zeInitDrivers");
  *count = 0;
  // A new loader has the call even where its drivers lack it.
  if (!init_drivers || get_drivers(init_drivers, count, NULL) != ZE_RESULT_SUCCESS || !*count) {
    init_drivers = NULL;
    *count = 0;
    ze_result_t result = lz.zeInit(ZE_INIT_FLAG_GPU_ONLY);
    if (result != ZE_RESULT_SUCCESS) return no_driver("zeInit", lz_result_name(result));
    result = get_drivers(NULL, count, NULL);
    if (result != ZE_RESULT_SUCCESS) return no_driver("zeDriverGet", lz_result_name(result));
    if (!*count) return no_driver("zeDriverGet", "none");
  }
  ze_driver_handle_t *drivers = calloc(*count, sizeof(ze_driver_handle_t));
  if (!drivers) return lz_out_of_memory("the list of drivers");
  ze_result_t result = get_drivers(init_drivers, count, drivers);
  if (result != ZE_RESULT_SUCCESS) {
    free(drivers);
    return no_driver(init_drivers ? "zeInitDrivers" : "zeDriverGet", lz_result_name(result));
  }
  *out_drivers = drivers;
  return WHR_OK;
}

whr_status lz_loader_start(uint32_t *out_count, ze_driver_handle_t **out_drivers) {
  // Never closed: drivers start threads and do not expect to be unloaded.
  void *library = dlopen(LOADER_FILE, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
  bool came_first = library != NULL;
  if (!library) library = dlopen(LOADER_FILE, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return lz_host->fail(
        WHR_ERROR_NO_DEVICE,
        "the Level Zero loader cannot be opened (%s). Install it (libze1 on Debian "
        "and Ubuntu) and the GPU's Level Zero driver",
        dlerror());
  whr_status status = bind(library);
  if (status == WHR_OK) status = start_drivers(library, out_count, out_drivers);
  if (status == WHR_OK && lz_loader_has("ZE_ENABLE_HANDLE_LIFETIME")) lz_loader_lock_calls();
  // In these two cases the destructor would come too late.
  if (status == WHR_OK && (came_first || has_layers()) && atexit(let_go) != 0) {
    free(*out_drivers);
    return lz_out_of_memory("an exit handler");
  }
  return status;
}
