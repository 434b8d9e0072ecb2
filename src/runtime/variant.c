#include "runtime/variant.h"

#include "base/names.h"

#include <string.h>

static bool takes_code(const whr_device_info *device, const whr_variant *variant) {
  if (!(device->formats & variant->format)) return false;
  switch (variant->format) {
  case WHR_FORMAT_SPIRV: return variant->spirv_version <= device->spirv_version;
  case WHR_FORMAT_NATIVE: return *variant->arch && strcmp(variant->arch, device->architecture) == 0;
  case WHR_FORMAT_PTX:
    return variant->ptx_exact ? variant->ptx_target == device->ptx_target
                              : variant->ptx_target <= device->ptx_target;
  case WHR_FORMAT_OPENCL_C: return true;
  }
  return false;
}

static uint64_t missing_features(const whr_device_info *device, const whr_variant *variant) {
  // Compilers put generic pointers into SPIR-V for source that can do without them.
  uint64_t excused = variant->format == WHR_FORMAT_SPIRV ? 0 : WHR_FEATURE_GENERIC_POINTERS;
  return variant->features & ~excused & ~device->features;
}

static bool has_sub_group_size(const whr_device_info *device, uint32_t size) {
  return !size || (!(size & (size - 1)) && (device->sub_group_sizes & size));
}

const whr_definition *whr_variant_first_suitable(const whr_definition *first,
                                                 const whr_device *device) {
  const whr_device_info *info = &device->info;
  while (first && !(takes_code(info, first->variant) && !missing_features(info, first->variant) &&
                    has_sub_group_size(info, first->signature->required_sub_group)))
    first = first->next;
  return first;
}

static whr_status explain_features(const whr_definition *definition, const whr_device *device) {
  uint64_t missing = missing_features(&device->info, definition->variant);
  if (!missing)
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "it needs sub-groups of %u, which " WHR_DEVICE_FORMAT " lacks",
                    definition->signature->required_sub_group, WHR_DEVICE_ARGS(device));
  whr_error_set("its module needs %s, which " WHR_DEVICE_FORMAT " lacks",
                whr_feature_list(missing, "and").text, WHR_DEVICE_ARGS(device));
  if (definition->variant->kernel_count > 1)
    whr_error_append(". If the need is another kernel's, give that one a source file of its own");
  return WHR_ERROR_UNSUPPORTED;
}

static void explain_mismatch(const whr_variant *variant, const whr_device_info *device) {
  if (variant->format == WHR_FORMAT_SPIRV)
    whr_error_append(" Its SPIR-V is %u.%u, and the device stops at %u.%u.",
                     variant->spirv_version >> 16, variant->spirv_version >> 8 & 0xFF,
                     device->spirv_version >> 16, device->spirv_version >> 8 & 0xFF);
  else if (variant->format == WHR_FORMAT_PTX)
    whr_error_append(" Its PTX is for sm_%u%s, and the device is sm_%u.", variant->ptx_target,
                     variant->ptx_exact ? " alone" : " and later", device->ptx_target);
  else
    whr_error_append(" Its native code is for '%s', and the device is '%s'.", variant->arch,
                     device->architecture);
}

static whr_status explain_formats(const whr_kernel *kernel, const whr_device *device) {
  const whr_device_info *info = &device->info;
  const whr_definition *definition;
  uint32_t held = 0;
  LL_FOREACH (kernel->definitions, definition) held |= definition->variant->format;
  whr_error_set("no variant suits " WHR_DEVICE_FORMAT
                ": the fat binary holds %s, the device takes %s.",
                WHR_DEVICE_ARGS(device), whr_format_list(held, "and").text,
                whr_format_list(info->formats, "or").text);
  LL_FOREACH (kernel->definitions, definition) {
    if (info->formats & definition->variant->format) explain_mismatch(definition->variant, info);
  }
  whr_error_append(" Build it in a format that the device takes, or choose another device.");
  return WHR_ERROR_NO_VARIANT;
}

whr_status whr_variant_choose(const whr_kernel *kernel, const whr_device *device,
                              const whr_definition **out_definition) {
  *out_definition = whr_variant_first_suitable(kernel->definitions, device);
  if (*out_definition) return WHR_OK;
  const whr_definition *taken = kernel->definitions;
  while (taken && !takes_code(&device->info, taken->variant)) taken = taken->next;
  return taken ? explain_features(taken, device) : explain_formats(kernel, device);
}
