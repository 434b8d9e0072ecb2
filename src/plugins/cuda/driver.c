#include "driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_VERSION = 12000 };

nv_driver nv;
const whr_plugin_host *nv_host;

const char *nv_result_name(CUresult result) {
  const char *name = NULL;
  return nv.cuGetErrorName(result, &name) == CUDA_SUCCESS && name ? name : "an unknown code";
}

// Newer than cuda.h may be.
enum { ERROR_CONTAINED = 226, ERROR_TENSOR_MEMORY_LEAK = 721 };

whr_status nv_result_status(CUresult result) {
  switch ((int)result) {
  case CUDA_ERROR_OUT_OF_MEMORY: return WHR_ERROR_OUT_OF_DEVICE_MEMORY;
  // After one of these, every call in the context gives it again.
  case ERROR_CONTAINED:
  case ERROR_TENSOR_MEMORY_LEAK:
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
  case CUDA_ERROR_DEINITIALIZED:
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_EXTERNAL_DEVICE:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_MPS_CLIENT_TERMINATED:
  case CUDA_ERROR_NVLINK_UNCORRECTABLE: return WHR_ERROR_DEVICE_LOST;
  default: return WHR_ERROR_DRIVER;
  }
}

whr_status nv_fail_as(whr_status status, const char *call, CUresult result) {
  if (result == CUDA_ERROR_DEINITIALIZED)
    return nv_fail(WHR_ERROR_DEVICE_LOST,
                   "%s cannot be called: the process is exiting and CUDA has shut down", call);
  return nv_fail(status, "%s failed with %s (%d)", call, nv_result_name(result), (int)result);
}

whr_status nv_fail_call(const char *call, CUresult result) {
  return nv_fail_as(nv_result_status(result), call, result);
}

void nv_log_failure(const char *call, CUresult result) {
  if (result != CUDA_SUCCESS && nv_result_status(result) != WHR_ERROR_DEVICE_LOST)
    nv_host->log(WHR_LOG_WARNING, "%s failed with %s", call, nv_result_name(result));
}

static whr_status bind(void *library) {
#define SPELL(name) #name
#define ENTRY(name) {SPELL(name), offsetof(nv_driver, name)},
  static const struct {
    const char *name;
    size_t offset;
  } entries[] = {NV_FUNCTIONS(ENTRY)};
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
    void *function = dlsym(library, entries[i].name);
    // Its second revision, which has the same signature, came with CUDA 12.8.
    if (!function && entries[i].offset == offsetof(nv_driver, cuEventElapsedTime))
      function = dlsym(library, "cuEventElapsedTime");
    if (!function)
      return nv_fail(WHR_ERROR_NO_DEVICE,
                     "NVIDIA's driver (" NV_DRIVER_FILE ") lacks %s. Install release 525 or later",
                     entries[i].name);
    memcpy((char *)&nv + entries[i].offset, &function, sizeof function);
  }
  return WHR_OK;
}

// No call tells the release, but the file is named after it.
static void read_release(void) {
  static const char stem[] = "/libcuda.so.";
  Dl_info library;
  char path[PATH_MAX];
  const char *name = dladdr((void *)nv.cuInit, &library) && realpath(library.dli_fname, path)
                         ? strrchr(path, '/')
                         : "";
  bool named = strncmp(name, stem, strlen(stem)) == 0 && strlen(name + strlen(stem)) > 3;
  (void)snprintf(nv.release, sizeof nv.release, "%.31s", named ? name + strlen(stem) : nv.version);
}

whr_status nv_driver_start(void) {
  // Never closed: the driver starts threads and does not expect to be unloaded.
  void *library = dlopen(NV_DRIVER_FILE, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return nv_fail(WHR_ERROR_NO_DEVICE,
                   "NVIDIA's driver cannot be opened (%s). For an NVIDIA GPU install it "
                   "(libcuda1 on Debian, nvidia-driver-NNN on Ubuntu)",
                   dlerror());
  WHR_TRY(bind(library));
  CUresult result = nv.cuInit(0);
  if (result != CUDA_SUCCESS)
    return nv_fail(WHR_ERROR_NO_DEVICE,
                   "NVIDIA's driver found no GPU (cuInit gave %s). Check that nvidia-smi lists "
                   "one, and that CUDA_VISIBLE_DEVICES does not hide it",
                   nv_result_name(result));
  int version = 0;
  NV_TRY(cuDriverGetVersion, &version);
  (void)snprintf(nv.version, sizeof nv.version, "%d.%d", version / 1000, version % 1000 / 10);
  if (version < OLDEST_VERSION)
    return nv_fail(WHR_ERROR_NO_DEVICE,
                   "NVIDIA's driver is for CUDA %s, and 12.0 is needed. Install release 525 or "
                   "later",
                   nv.version);
  read_release();
  return WHR_OK;
}
