#include "base/names.h"

#include <wherry/log.h>

#include <stdio.h>
#include <string.h>

#define TEXT(x) #x
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)
#define NAME(status)                                                                               \
  case status: return #status

const char *whr_version(void) {
  return VERSION_TEXT(WHR_VERSION_MAJOR, WHR_VERSION_MINOR, WHR_VERSION_PATCH);
}

const char *whr_status_name(whr_status status) {
  switch (status) {
    NAME(WHR_OK);
    NAME(WHR_ERROR_INVALID_VALUE);
    NAME(WHR_ERROR_INVALID_HANDLE);
    NAME(WHR_ERROR_INVALID_POINTER);
    NAME(WHR_ERROR_INVALID_IMAGE);
    NAME(WHR_ERROR_INVALID_ARGUMENT);
    NAME(WHR_ERROR_INVALID_RANGE);
    NAME(WHR_ERROR_INVALID_SETTING);
    NAME(WHR_ERROR_NO_DEVICE);
    NAME(WHR_ERROR_NO_KERNEL);
    NAME(WHR_ERROR_AMBIGUOUS_KERNEL);
    NAME(WHR_ERROR_NO_VARIANT);
    NAME(WHR_ERROR_UNSUPPORTED);
    NAME(WHR_ERROR_BUILD);
    NAME(WHR_ERROR_OUT_OF_HOST_MEMORY);
    NAME(WHR_ERROR_OUT_OF_DEVICE_MEMORY);
    NAME(WHR_ERROR_DEVICE_LOST);
    NAME(WHR_ERROR_DRIVER);
    NAME(WHR_ERROR_IO);
    NAME(WHR_ERROR_HOST_TASK);
    NAME(WHR_ERROR_LINK);
    NAME(WHR_ERROR_RECORDING);
    NAME(WHR_ERROR_FORKED);
    NAME(WHR_ERROR_DEADLOCK);
    NAME(WHR_ERROR_EXITING);
  }
  return "unknown status";
}

const char *whr_format_name(whr_format format) {
  switch (format) {
  case WHR_FORMAT_SPIRV: return "spirv";
  case WHR_FORMAT_NATIVE: return "native";
  case WHR_FORMAT_PTX: return "ptx";
  case WHR_FORMAT_OPENCL_C: return "opencl-c";
  }
  return "unknown";
}

const char *whr_feature_name(uint64_t feature) {
  switch (feature) {
  case WHR_FEATURE_FP16: return "fp16";
  case WHR_FEATURE_FP64: return "fp64";
  case WHR_FEATURE_ATOMIC64: return "atomic64";
  case WHR_FEATURE_FLOAT_ATOMICS: return "float-atomics";
  case WHR_FEATURE_SUB_GROUPS: return "sub-groups";
  case WHR_FEATURE_GENERIC_POINTERS: return "generic-pointers";
  case WHR_FEATURE_TEXTURES: return "textures";
  case WHR_FEATURE_DEVICE_ENQUEUE: return "device-enqueue";
  case WHR_FEATURE_DEVICE_MEMORY: return "device-memory";
  case WHR_FEATURE_HOST_MEMORY: return "host-memory";
  case WHR_FEATURE_SHARED_MEMORY: return "shared-memory";
  case WHR_FEATURE_PROFILING: return "profiling";
  default: return NULL;
  }
}

const char *whr_log_level_name(whr_log_level level) {
  static const char *const names[] = {"off", "error", "warning", "info", "debug"};
  return (unsigned)level <= WHR_LOG_DEBUG ? names[level] : "unknown";
}

const char *whr_device_type_name(whr_device_type type) {
  return type == WHR_DEVICE_CPU ? "cpu" : type == WHR_DEVICE_GPU ? "gpu" : "accelerator";
}

const char *whr_memory_kind_name(whr_memory_kind kind) {
  static const char *const names[] = {"unknown", "device", "host", "shared"};
  return names[(unsigned)kind <= WHR_MEMORY_SHARED ? kind : 0];
}

const char *whr_arg_kind_name(uint32_t kind) {
  static const char *const names[] = {"unknown", "value", "pointer", "local"};
  return names[kind <= WHR_ARG_LOCAL ? kind : 0];
}

static const char *format_bit_name(uint64_t bit) { return whr_format_name((whr_format)bit); }

static whr_name_list list_bits(uint64_t bits, const char *(*name_of)(uint64_t),
                               const char *last_word) {
  whr_name_list list = {"none"};
  size_t used = 0;
  for (; bits; bits &= bits - 1) {
    const char *name = name_of(bits & -bits);
    bool joined_last = used && !(bits & (bits - 1));
    const char *comma = used ? ", " : "";
    (void)snprintf(list.text + used, sizeof list.text - used, "%s%s%s%s", joined_last ? " " : comma,
                   joined_last ? last_word : "", joined_last ? " " : "", name ? name : "unknown");
    used = strlen(list.text);
  }
  return list;
}

whr_name_list whr_format_list(uint32_t formats, const char *last_word) {
  return list_bits(formats, format_bit_name, last_word);
}

whr_name_list whr_feature_list(uint64_t features, const char *last_word) {
  return list_bits(features, whr_feature_name, last_word);
}
