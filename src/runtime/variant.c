#include "runtime/variant.h"

#include "base/log.h"
#include "base/names.h"
#include "runtime/recipe.h"

#include <string.h>

// Formats are numbered best first. Within one, newer code suits a device that takes it better.
int whr_variant_order(const whr_variant *a, const whr_variant *b) {
  if (a->format != b->format) return a->format < b->format ? -1 : 1;
  if (a->ptx_target != b->ptx_target) return a->ptx_target > b->ptx_target ? -1 : 1;
  if (a->ptx_exact != b->ptx_exact) return a->ptx_exact ? -1 : 1;
  return (a->spirv_version < b->spirv_version) - (a->spirv_version > b->spirv_version);
}

// Such a cubin reads its ids from registers that only NVIDIA's OpenCL sets.
static bool needs_opencl(const whr_device *device, const whr_variant *native) {
  return (device->desc.flags & WHR_PLUGIN_DEVICE_ADAPTS_PTX) && !native->ignores_offset;
}

static bool takes_code(const whr_device *taker, const whr_variant *variant) {
  const whr_device_info *device = &taker->info;
  if (!(device->formats & variant->format)) return false;
  switch (variant->format) {
  case WHR_FORMAT_SPIRV: return variant->spirv_version <= device->spirv_version;
  case WHR_FORMAT_NATIVE:
    return *variant->arch && strcmp(variant->arch, device->architecture) == 0 &&
           !needs_opencl(taker, variant);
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

static bool has_group_size(const whr_device_info *device, const size_t size[3]) {
  size_t items = 1;
  for (size_t d = 0; d < 3; d++)
    if (size[d] > device->max_local_size[d] || __builtin_mul_overflow(items, size[d], &items))
      return false;
  return items <= device->max_group_size;
}

bool whr_variant_suits(const whr_variant *variant, const whr_device *device) {
  return takes_code(device, variant) && !missing_features(&device->info, variant);
}

// The first from `first` on that the device can run and that has one of `formats`, or NULL.
static const whr_definition *first_suitable(const whr_definition *first, const whr_device *device,
                                            uint32_t formats) {
  while (first &&
         !((first->variant->format & formats) && whr_variant_suits(first->variant, device) &&
           has_sub_group_size(&device->info, first->signature->required_sub_group) &&
           has_group_size(&device->info, first->signature->required_local)))
    first = first->next;
  return first;
}

static whr_status explain_features(const whr_variant *variant, const whr_device *device) {
  whr_error_set("its module needs %s, which " WHR_DEVICE_FORMAT " lacks",
                whr_feature_list(missing_features(&device->info, variant), "and").text,
                WHR_DEVICE_ARGS(device));
  if (variant->kernel_count > 1)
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
  // Only wherry-c++ gives kernels such names.
  bool is_sycl = strstr(kernel->name, "4sycl6detail5entry");
  if (is_sycl && !(info->formats & held) && info->formats & (WHR_FORMAT_SPIRV | WHR_FORMAT_PTX))
    whr_error_append(" Rebuild with -fsycl-targets=spir64,nvptx64-nvidia-cuda.");
  else if (is_sycl && !(info->formats & held))
    whr_error_append(" Install a driver that takes SPIR-V: 'wherry doctor' says how.");
  else
    whr_error_append(" Build it in a format that the device takes, or choose another device.");
  return WHR_ERROR_NO_VARIANT;
}

whr_status whr_variant_explain(const whr_variant *variant, const whr_device *device) {
  if (takes_code(device, variant)) return explain_features(variant, device);
  whr_error_set("its module does not suit " WHR_DEVICE_FORMAT ".", WHR_DEVICE_ARGS(device));
  explain_mismatch(variant, &device->info);
  return WHR_ERROR_NO_VARIANT;
}

whr_status whr_variant_choose(const whr_kernel *kernel, const whr_device *device,
                              const whr_definition **out_definition) {
  *out_definition = first_suitable(kernel->definitions, device, UINT32_MAX);
  if (*out_definition) return WHR_OK;
  const whr_definition *taken = kernel->definitions;
  while (taken && !takes_code(device, taken->variant)) taken = taken->next;
  if (!taken) return explain_formats(kernel, device);
  if (!whr_variant_suits(taken->variant, device)) return explain_features(taken->variant, device);
  const size_t *size = taken->signature->required_local;
  if (!has_group_size(&device->info, size))
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "it requires groups of %zu x %zu x %zu, too large for " WHR_DEVICE_FORMAT,
                    size[0], size[1], size[2], WHR_DEVICE_ARGS(device));
  return whr_fail(WHR_ERROR_UNSUPPORTED,
                  "it needs sub-groups of %u, which " WHR_DEVICE_FORMAT " lacks",
                  taken->signature->required_sub_group, WHR_DEVICE_ARGS(device));
}

// The formats of the variants that have one of the recipe's constants, or that import code that
// may. Native code and source have neither, though they come from the same text.
static uint32_t formats_for_constants(const whr_kernel *kernel, const whr_recipe *recipe) {
  for (const whr_definition *each = kernel->definitions; each && recipe; each = each->next)
    for (size_t i = 0; i < recipe->count; i++) {
      const whr_spec *spec;
      (void)whr_value_find_spec(&recipe->values[i], kernel->image, each->variant, &spec);
      if (spec || each->variant->import_count) return WHR_FORMAT_SPIRV | WHR_FORMAT_PTX;
    }
  return UINT32_MAX;
}

whr_status whr_variant_choose_for(const whr_kernel *kernel, const whr_device *device,
                                  const whr_recipe *recipe, bool portable,
                                  const whr_definition **out_definition) {
  WHR_TRY(whr_variant_choose(kernel, device, out_definition));
  uint32_t formats = formats_for_constants(kernel, recipe);
  const whr_definition *best = *out_definition, *other = NULL;
  // Native code has been compiled already, so options would do nothing to it.
  if (portable || (recipe && *recipe->options))
    other = first_suitable(best, device, formats & ~(uint32_t)WHR_FORMAT_NATIVE);
  *out_definition = other ? other : first_suitable(best, device, formats);
  if (*out_definition) return WHR_OK;
  return whr_fail(WHR_ERROR_UNSUPPORTED,
                  "its specialization constants need spirv or ptx, and " WHR_DEVICE_FORMAT
                  " would get it as %s",
                  WHR_DEVICE_ARGS(device), whr_format_name(best->variant->format));
}

// A native binary goes stale when the driver is upgraded. Portable code that fails is wrong, and
// falling back would hide that.
bool whr_variant_may_fall_back(whr_status status, const whr_kernel *kernel,
                               const whr_variant *tried, const whr_device *device) {
  if (status != WHR_ERROR_BUILD || tried->format != WHR_FORMAT_NATIVE ||
      !first_suitable(kernel->definitions, device, ~(uint32_t)WHR_FORMAT_NATIVE))
    return false;
  whr_log(WHR_LOG_WARNING, "trying the next variant of '%s': %s", kernel->image->name,
          whr_error_message());
  return true;
}
