// What a device may or may not be able to do.
#pragma once

#include <sycl/detail/config.hpp>
#include <wherry/device.h>
#include <wherry/image.h>

#include <type_traits>

namespace sycl {

// Fat binaries hold these by number, so a new one goes last.
// clang-format off
#define WHR_SYCL_ASPECTS(X) \
  X(cpu) X(gpu) X(accelerator) X(custom) X(emulated) X(host_debuggable) X(fp16) X(fp64) \
  X(atomic64) X(image) X(online_compiler) X(online_linker) X(queue_profiling) \
  X(usm_device_allocations) X(usm_host_allocations) X(usm_atomic_host_allocations) \
  X(usm_shared_allocations) X(usm_atomic_shared_allocations) X(usm_system_allocations) \
  X(ext_intel_device_id) X(ext_intel_device_info_uuid) X(ext_intel_pci_address) \
  X(ext_intel_free_memory) X(ext_intel_memory_clock_rate) X(ext_intel_memory_bus_width) \
  X(ext_oneapi_graph) X(ext_oneapi_limited_graph)
// clang-format on

#define WHR_SYCL_ENUMERATOR(name) name,
enum class aspect { WHR_SYCL_ASPECTS(WHR_SYCL_ENUMERATOR) };
#undef WHR_SYCL_ENUMERATOR

namespace detail {

inline constexpr int aspect_count = static_cast<int>(aspect::ext_oneapi_limited_graph) + 1;

inline const char *aspect_name(int which) {
#define WHR_SYCL_NAME(name) #name,
  const char *const names[] = {WHR_SYCL_ASPECTS(WHR_SYCL_NAME)};
#undef WHR_SYCL_NAME
  static_assert(sizeof names / sizeof *names == aspect_count);
  return names[which];
}
#undef WHR_SYCL_ASPECTS

/// The `whr_feature` that an aspect stands for, or 0.
constexpr uint64_t feature_of(aspect which) {
  switch (which) {
  case aspect::fp16: return WHR_FEATURE_FP16;
  case aspect::fp64: return WHR_FEATURE_FP64;
  case aspect::atomic64: return WHR_FEATURE_ATOMIC64;
  case aspect::queue_profiling: return WHR_FEATURE_PROFILING;
  case aspect::usm_device_allocations: return WHR_FEATURE_DEVICE_MEMORY;
  case aspect::usm_host_allocations: return WHR_FEATURE_HOST_MEMORY;
  case aspect::usm_shared_allocations: return WHR_FEATURE_SHARED_MEMORY;
  default: return 0;
  }
}

inline bool has_aspect(const whr_device_info &device, aspect which) {
  uint64_t bytes = 0;
  switch (which) {
  case aspect::cpu: return device.type == WHR_DEVICE_CPU;
  case aspect::gpu: return device.type == WHR_DEVICE_GPU;
  case aspect::accelerator: return device.type == WHR_DEVICE_ACCELERATOR;
  case aspect::ext_oneapi_limited_graph: return true; // the other also promises updates
  case aspect::usm_atomic_host_allocations:
    return (device.traits & WHR_TRAIT_ATOMIC_HOST_MEMORY) != 0;
  case aspect::usm_atomic_shared_allocations:
    return (device.traits & WHR_TRAIT_ATOMIC_SHARED_MEMORY) != 0;
  // The runtime links for itself, so any compiler will do.
  case aspect::online_compiler:
  case aspect::online_linker: return (device.formats & (WHR_FORMAT_SPIRV | WHR_FORMAT_PTX)) != 0;
  case aspect::ext_intel_device_id: return device.device_id != 0;
  case aspect::ext_intel_device_info_uuid:
    for (uint8_t each : device.uuid) bytes |= each;
    return bytes != 0;
  case aspect::ext_intel_pci_address: return *device.pci_address != 0;
  case aspect::ext_intel_free_memory: return (device.traits & WHR_TRAIT_TELLS_FREE_MEMORY) != 0;
  case aspect::ext_intel_memory_clock_rate: return device.memory_clock_mhz != 0;
  case aspect::ext_intel_memory_bus_width: return device.memory_bus_width != 0;
  default: return (device.features & feature_of(which)) != 0;
  }
}

/// An aspect that `kernel`'s device_has lists and `device` lacks, or -1.
inline int missing_aspect(const whr_kernel_info &kernel, const whr_device_info &device) {
  for (int i = 0; i < aspect_count; i++)
    if ((kernel.aspects >> i & 1) && !has_aspect(device, static_cast<aspect>(i))) return i;
  return -1;
}

} // namespace detail

/// Plugins are found at run time, so these rule out only what Wherry itself lacks or demands.
template <aspect Aspect>
struct any_device_has
    : std::bool_constant<Aspect != aspect::custom && Aspect != aspect::emulated &&
                         Aspect != aspect::host_debuggable && Aspect != aspect::image &&
                         Aspect != aspect::usm_system_allocations &&
                         Aspect != aspect::ext_oneapi_graph> {};
template <aspect Aspect>
struct all_devices_have : std::bool_constant<Aspect == aspect::usm_device_allocations ||
                                             Aspect == aspect::ext_oneapi_limited_graph> {};

template <aspect Aspect> inline constexpr bool any_device_has_v = any_device_has<Aspect>::value;
template <aspect Aspect> inline constexpr bool all_devices_have_v = all_devices_have<Aspect>::value;

} // namespace sycl
