#include "runtime/source_support.h"

#include "base/names.h"
#include "image/reader.h"
#include "runtime/device.h"
#include "runtime/source_compiler.h"

#include <stdlib.h>

enum { SPIRV_OF_CLANG = 0x00010200, VERSION_1_0 = 1 << 22, VERSION_3_0 = 3 << 22 };

/// The extensions and optional features that wherry-c++ can compile, and what each needs.
static const struct ability {
  const char *name;
  uint64_t features;
  uint32_t atomic_traits;
  bool spirv_only;
} abilities[] = {
    {.name = "cl_khr_byte_addressable_store"},
    {.name = "cl_khr_global_int32_base_atomics"},
    {.name = "cl_khr_global_int32_extended_atomics"},
    {.name = "cl_khr_local_int32_base_atomics"},
    {.name = "cl_khr_local_int32_extended_atomics"},
    {.name = "__opencl_c_int64"},
    {"cl_khr_fp16", .features = WHR_FEATURE_FP16},
    {"cl_khr_fp64", .features = WHR_FEATURE_FP64},
    {"__opencl_c_fp64", .features = WHR_FEATURE_FP64},
    {"cl_khr_int64_base_atomics", .features = WHR_FEATURE_ATOMIC64},
    {"cl_khr_int64_extended_atomics", .features = WHR_FEATURE_ATOMIC64},
    {"__opencl_c_generic_address_space", .features = WHR_FEATURE_GENERIC_POINTERS},
    {"__opencl_c_atomic_order_acq_rel", .atomic_traits = WHR_ATOMIC_ACQUIRE_RELEASE},
    {"__opencl_c_atomic_order_seq_cst", .atomic_traits = WHR_ATOMIC_SEQUENTIAL},
    {"__opencl_c_atomic_scope_device", .atomic_traits = WHR_ATOMIC_DEVICE_SCOPE},
    {"__opencl_c_atomic_scope_all_devices", .atomic_traits = WHR_ATOMIC_SYSTEM_SCOPE},
    {"cl_khr_subgroups", .features = WHR_FEATURE_SUB_GROUPS, .spirv_only = true},
    {"__opencl_c_subgroups", .features = WHR_FEATURE_SUB_GROUPS, .spirv_only = true},
    {"__opencl_c_work_group_collective_functions", .features = WHR_FEATURE_SUB_GROUPS,
     .spirv_only = true},
};

uint64_t whr_opencl_c_abilities(const whr_device *device, whr_format format) {
  uint64_t set = 0;
  for (size_t i = 0; i < WHR_COUNT(abilities); i++) {
    const struct ability *each = &abilities[i];
    if (!(each->features & ~device->info.features) &&
        !(each->atomic_traits & ~device->info.atomic_traits) &&
        (!each->spirv_only || format == WHR_FORMAT_SPIRV))
      set |= UINT64_C(1) << i;
  }
  return set;
}

whr_status whr_opencl_c_option(uint64_t set, char **out_option) {
  static const char start[] = "-Xclang=-cl-ext=-all";
  size_t size = sizeof start;
  for (size_t i = 0; i < WHR_COUNT(abilities); i++) size += strlen(abilities[i].name) + 2;
  *out_option = malloc(size);
  if (!*out_option) return whr_fail_no_memory();
  char *end = stpcpy(*out_option, start);
  for (size_t i = 0; i < WHR_COUNT(abilities); i++)
    if (set >> i & 1) end = stpcpy(stpcpy(end, ",+"), abilities[i].name);
  return WHR_OK;
}

static whr_status fail_formats(const whr_device *device, const char *needed) {
  return whr_fail(WHR_ERROR_UNSUPPORTED, "it takes %s, and %s is needed",
                  whr_format_list(device->info.formats, "or").text, needed);
}

whr_status whr_source_choose_format(const whr_device *device, whr_language language,
                                    whr_format *out_format) {
  const whr_device_info *info = &device->info;
  bool spirv = (info->formats & WHR_FORMAT_SPIRV) && info->spirv_version >= SPIRV_OF_CLANG;
  *out_format = spirv ? WHR_FORMAT_SPIRV : WHR_FORMAT_PTX;
  if (language == WHR_LANGUAGE_SYCL &&
      !(spirv ? info->features & WHR_FEATURE_GENERIC_POINTERS : info->formats & WHR_FORMAT_PTX))
    return fail_formats(device, "SPIR-V 1.2 with generic pointers, or PTX,");
  if (!spirv && !(info->formats & WHR_FORMAT_PTX)) return fail_formats(device, "SPIR-V 1.2 or PTX");
  const whr_compiler *compiler;
  WHR_TRY(whr_compiler_find(&compiler));
  if (!spirv && language != WHR_LANGUAGE_SYCL && !*compiler->libclc)
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "libclc was not found (install libclc-22, or set WHERRY_LIBCLC)");
  if (!spirv && !*compiler->libdevice)
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "CUDA's libdevice was not found (install CUDA, or set WHERRY_LIBDEVICE)");
  return WHR_OK;
}

whr_status whr_source_check_device(const whr_device *device, whr_language language, bool object) {
  static const char *const names[] = {
      [WHR_LANGUAGE_OPENCL_C] = "OpenCL C", [WHR_LANGUAGE_SPIRV] = "SPIR-V", "SYCL source"};
  if (!language || (size_t)language >= WHR_COUNT(names))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is not a whr_language", (int)language);
  uint32_t formats = device->info.formats;
  whr_format unused;
  whr_status status = WHR_OK;
  if (language == WHR_LANGUAGE_SPIRV)
    status = formats & WHR_FORMAT_SPIRV ? WHR_OK : fail_formats(device, "SPIR-V");
  else if (language == WHR_LANGUAGE_SYCL || object || !(formats & WHR_FORMAT_OPENCL_C))
    status = whr_source_choose_format(device, language, &unused);
  if (status == WHR_OK) return status;
  return whr_fail_in(status, "%s cannot be %s for " WHR_DEVICE_FORMAT, names[language],
                     object ? "compiled to an object" : "built", WHR_DEVICE_ARGS(device));
}

static whr_status check_handle_and_device(whr_device *device, whr_language language, bool object) {
  WHR_CHECK_HANDLE(device, DEVICE);
  return whr_source_check_device(device, language, object);
}

whr_status whr_device_can_build(whr_device *device, whr_language language) {
  return check_handle_and_device(device, language, false);
}

whr_status whr_device_can_compile(whr_device *device, whr_language language) {
  return check_handle_and_device(device, language, true);
}

// `words` has spaces between, and each may end in "=" and a version.
static bool find_word(const char *words, const char *name, uint32_t *out_version) {
  for (const char *at = words; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
    size_t length = strcspn(at, " =");
    if (length != strlen(name) || strncmp(at, name, length) != 0) continue;
    *out_version = at[length] == '=' ? (uint32_t)strtoul(at + length + 1, NULL, 10) : VERSION_1_0;
    return true;
  }
  return false;
}

static bool find_ability(const whr_device *device, const char *name, uint32_t *out_version) {
  const whr_device_info *info = &device->info;
  if (info->formats & WHR_FORMAT_OPENCL_C)
    return find_word(info->opencl_c, name, out_version) ||
           find_word(info->extensions, name, out_version);
  whr_format format;
  if (whr_source_choose_format(device, WHR_LANGUAGE_OPENCL_C, &format) != WHR_OK) return false;
  uint64_t set = whr_opencl_c_abilities(device, format);
  for (size_t i = 0; i < WHR_COUNT(abilities); i++) {
    if (strcmp(abilities[i].name, name) != 0) continue;
    *out_version = *name == '_' ? VERSION_3_0 : VERSION_1_0;
    return set >> i & 1;
  }
  // 2.0 would promise pipes and enqueueing from the device.
  if (!find_word("CL1.0 CL1.1 CL1.2 CL3.0", name, out_version)) return false;
  *out_version = (uint32_t)(name[2] - '0') << 22 | (uint32_t)(name[4] - '0') << 12;
  return true;
}

bool whr_device_has_opencl_c(whr_device *device, const char *name, uint32_t *out_version) {
  uint32_t version = 0;
  bool has = whr_has_tag(device, WHR_TAG_DEVICE) && name && find_ability(device, name, &version);
  if (has && out_version) *out_version = version;
  return has;
}
