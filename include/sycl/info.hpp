// The information descriptors of platforms, devices and contexts.
#pragma once

#include <sycl/context.hpp>
#include <sycl/memory_model.hpp>
#include <sycl/range.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace sycl {

class kernel_id;

namespace info {
enum class local_mem_type { none, local, global };
enum class global_mem_cache_type { none, read_only, read_write };
enum class execution_capability { exec_kernel, exec_native_kernel };
/// In the order of `whr_float_trait`'s bits.
enum class fp_config {
  denorm,
  inf_nan,
  round_to_nearest,
  round_to_zero,
  round_to_inf,
  fma,
  correctly_rounded_divide_sqrt,
  soft_float
};
} // namespace info

namespace detail {

inline whr_device_info about(const device &self) {
  return describe(whr_device_get_info, handles::of(self));
}
inline whr_platform_info about(const platform &self) {
  return describe(whr_platform_get_info, handles::of(self));
}

inline device parent_of(const device &self) {
  whr_device *parent = about(self).parent;
  if (!parent) raise(errc::invalid, "parent_device: this is not a sub-device");
  return handles::wrap<device>(parent);
}

inline bool has_trait(const device &self, whr_device_trait trait) {
  return (about(self).traits & trait) != 0;
}

/// For the descriptors that exist under OpenCL alone.
inline bool opencl_trait(const device &self, whr_device_trait trait) {
  if (self.get_backend() != backend::opencl)
    raise(errc::invalid, "get_info: this descriptor is only for devices of the OpenCL back end");
  return has_trait(self, trait);
}

/// The enumerators whose values are the positions of the bits.
template <class List> List from_bits(std::uint64_t bits) {
  List values;
  for (; bits; bits &= bits - 1)
    values.push_back(static_cast<typename List::value_type>(__builtin_ctzll(bits)));
  return values;
}

/// The C API's first dimension is SYCL's last.
template <class Range, int Dimensions> Range reversed(const std::size_t (&sizes)[3]) {
  Range result;
  for (int i = 0; i < Dimensions; i++) result[i] = sizes[Dimensions - 1 - i];
  return result;
}

template <class List> List powers_of_two(std::uint64_t bits) {
  List values;
  for (; bits; bits &= bits - 1) values.push_back(bits & -bits);
  return values;
}

template <class List> List words_of(const char *text) {
  List words;
  while (*(text += std::strspn(text, " "))) {
    words.emplace_back(text, std::strcspn(text, " "));
    text += words.back().size();
  }
  return words;
}

template <class List> List extensions_of(const platform &self) {
  List common = words_of<List>(about(self).extensions);
  std::string own = ' ' + std::string(about(self).extensions) + ' ';
  for (auto &word : words_of<List>(extension_words(about(self.get_devices()[0])).c_str())) {
    bool all = !has_word(own, word);
    for (const device &each : self.get_devices())
      all = all && has_word(extension_words(about(each)), word);
    if (all) common.push_back(word);
  }
  return common;
}

inline std::uint64_t aspect_bits(const device &self) {
  std::uint64_t bits = 0;
  for (int i = 0; i < aspect_count; i++)
    bits |= std::uint64_t{self.has(static_cast<aspect>(i))} << i;
  return bits;
}

/// The atomic or fence traits of a device, or those that all devices of a context have.
inline std::uint32_t traits_of(const device &self, std::uint32_t whr_device_info::*field) {
  return about(self).*field;
}
inline std::uint32_t traits_of(const context &self, std::uint32_t whr_device_info::*field) {
  std::uint32_t common = UINT32_MAX;
  for (const device &each : self.get_devices()) common &= about(each).*field;
  return common;
}

template <class List> List orders_of(std::uint32_t traits) {
  auto strongest = traits & WHR_ATOMIC_SEQUENTIAL        ? memory_order::seq_cst
                   : traits & WHR_ATOMIC_ACQUIRE_RELEASE ? memory_order::acq_rel
                                                         : memory_order::relaxed;
  return from_bits<List>((2u << static_cast<int>(strongest)) - 1);
}

template <class List> List scopes_of(std::uint32_t traits, memory_scope narrowest) {
  auto widest = traits & WHR_ATOMIC_SYSTEM_SCOPE   ? memory_scope::system
                : traits & WHR_ATOMIC_DEVICE_SCOPE ? memory_scope::device
                                                   : memory_scope::work_group;
  return from_bits<List>((2u << static_cast<int>(widest)) - (1u << static_cast<int>(narrowest)));
}

} // namespace detail

#define WHR_SYCL_ATOMIC_DESCRIPTORS(Class, kind, field, narrowest)                                 \
  WHR_SYCL_DESCRIPTOR(Class, atomic_##kind##_order_capabilities, std::vector<memory_order>,        \
                      detail::orders_of<R>(detail::traits_of(self, &whr_device_info::field)));     \
  WHR_SYCL_DESCRIPTOR(Class, atomic_##kind##_scope_capabilities, std::vector<memory_scope>,        \
                      detail::scopes_of<R>(detail::traits_of(self, &whr_device_info::field),       \
                                           memory_scope::narrowest))

namespace info::platform {
WHR_SYCL_DESCRIPTOR(sycl::platform, name, std::string, detail::about(self).name);
WHR_SYCL_DESCRIPTOR(sycl::platform, vendor, std::string, detail::about(self).vendor);
WHR_SYCL_DESCRIPTOR(sycl::platform, version, std::string, detail::about(self).version);
WHR_SYCL_DESCRIPTOR(sycl::platform, extensions, std::vector<std::string>,
                    detail::extensions_of<R>(self));
WHR_SYCL_DESCRIPTOR(sycl::platform, profile, std::string,
                    *detail::about(self).profile ? detail::about(self).profile : "FULL_PROFILE");
} // namespace info::platform

namespace info::context {
WHR_SYCL_DESCRIPTOR(sycl::context, platform, sycl::platform, self.get_platform());
WHR_SYCL_DESCRIPTOR(sycl::context, devices, std::vector<sycl::device>, self.get_devices());
WHR_SYCL_ATOMIC_DESCRIPTORS(sycl::context, memory, atomic_traits, sub_group);
WHR_SYCL_ATOMIC_DESCRIPTORS(sycl::context, fence, fence_traits, work_item);
} // namespace info::context

namespace info::device {

#define WHR_SYCL_INFO(...) WHR_SYCL_DESCRIPTOR(sycl::device, __VA_ARGS__)
#define WHR_SYCL_FIELD(name, Type, field) WHR_SYCL_INFO(name, Type, detail::about(self).field)
#define WHR_SYCL_WIDTHS(type, SCALAR)                                                              \
  WHR_SYCL_FIELD(preferred_vector_width_##type, std::uint32_t,                                     \
                 scalars[WHR_SCALAR_##SCALAR].preferred_width);                                    \
  WHR_SYCL_FIELD(native_vector_width_##type, std::uint32_t,                                        \
                 scalars[WHR_SCALAR_##SCALAR].native_width)
#define WHR_SYCL_FP_CONFIG(type, SCALAR)                                                           \
  WHR_SYCL_INFO(                                                                                   \
      type##_fp_config, std::vector<fp_config>,                                                    \
      detail::from_bits<R>(detail::about(self).scalars[WHR_SCALAR_##SCALAR].float_traits))

// What it is
WHR_SYCL_INFO(device_type, info::device_type, detail::type_of(detail::about(self).type));
WHR_SYCL_INFO(platform, sycl::platform, self.get_platform());
WHR_SYCL_FIELD(name, std::string, name);
WHR_SYCL_FIELD(vendor, std::string, vendor);
WHR_SYCL_FIELD(vendor_id, std::uint32_t, vendor_id);
WHR_SYCL_FIELD(driver_version, std::string, driver_version);
WHR_SYCL_FIELD(version, std::string, version);
WHR_SYCL_FIELD(backend_version, std::string, version);
WHR_SYCL_INFO(aspects, std::vector<aspect>, detail::from_bits<R>(detail::aspect_bits(self)));
WHR_SYCL_INFO(extensions, std::vector<std::string>,
              detail::words_of<R>(detail::extension_words(detail::about(self)).c_str()));
WHR_SYCL_INFO(queue_profiling, bool, self.has(aspect::queue_profiling));
WHR_SYCL_FIELD(profiling_timer_resolution, std::size_t, timer_resolution);
WHR_SYCL_INFO(is_compiler_available, bool, self.has(aspect::online_compiler));
WHR_SYCL_INFO(is_linker_available, bool, self.has(aspect::online_linker));

// The runtime lists no device of which these are untrue.
WHR_SYCL_INFO(is_available, bool, true);
WHR_SYCL_INFO(address_bits, std::uint32_t, 64);
WHR_SYCL_INFO(is_endian_little, bool, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
WHR_SYCL_INFO(max_work_item_dimensions, std::uint32_t, 3);

// Work-items and arithmetic
WHR_SYCL_FIELD(max_compute_units, std::uint32_t, compute_units);
WHR_SYCL_FIELD(max_clock_frequency, std::uint32_t, clock_mhz);
WHR_SYCL_FIELD(max_work_group_size, std::size_t, max_group_size);
WHR_SYCL_FIELD(max_num_sub_groups, std::uint32_t, max_sub_groups);
WHR_SYCL_INFO(sub_group_sizes, std::vector<std::size_t>,
              detail::powers_of_two<R>(detail::about(self).sub_group_sizes));
WHR_SYCL_INFO(sub_group_independent_forward_progress, bool,
              detail::has_trait(self, WHR_TRAIT_INDEPENDENT_SUB_GROUPS));
WHR_SYCL_FIELD(max_parameter_size, std::size_t, max_argument_size);
WHR_SYCL_FIELD(printf_buffer_size, std::size_t, printf_buffer_size);
WHR_SYCL_WIDTHS(char, INT8);
WHR_SYCL_WIDTHS(short, INT16);
WHR_SYCL_WIDTHS(int, INT32);
WHR_SYCL_WIDTHS(long, INT64);
WHR_SYCL_WIDTHS(long_long, INT64);
WHR_SYCL_WIDTHS(half, FP16);
WHR_SYCL_WIDTHS(float, FP32);
WHR_SYCL_WIDTHS(double, FP64);
WHR_SYCL_FP_CONFIG(half, FP16);
WHR_SYCL_FP_CONFIG(single, FP32);
WHR_SYCL_FP_CONFIG(double, FP64);
WHR_SYCL_ATOMIC_DESCRIPTORS(sycl::device, memory, atomic_traits, sub_group);
WHR_SYCL_ATOMIC_DESCRIPTORS(sycl::device, fence, fence_traits, work_item);

template <int Dimensions = 3> struct max_work_item_sizes {
  using return_type = range<Dimensions>;
  using object_type = sycl::device;
  static return_type read(const sycl::device &self) {
    return detail::reversed<return_type, Dimensions>(detail::about(self).max_local_size);
  }
};

// Memory
WHR_SYCL_FIELD(global_mem_size, std::uint64_t, global_memory_size);
WHR_SYCL_FIELD(max_mem_alloc_size, std::uint64_t, max_allocation_size);
WHR_SYCL_INFO(mem_base_addr_align, std::uint32_t,
              8 * (detail::about(self).base_alignment ? detail::about(self).base_alignment : 128));
WHR_SYCL_FIELD(global_mem_cache_size, std::uint64_t, cache_size);
WHR_SYCL_FIELD(global_mem_cache_line_size, std::uint32_t, cache_line_size);
WHR_SYCL_INFO(global_mem_cache_type, info::global_mem_cache_type,
              detail::has_trait(self, WHR_TRAIT_WRITE_CACHE)  ? R::read_write
              : detail::has_trait(self, WHR_TRAIT_READ_CACHE) ? R::read_only
                                                              : R::none);
WHR_SYCL_FIELD(local_mem_size, std::uint64_t, local_memory_size);
WHR_SYCL_INFO(local_mem_type, info::local_mem_type,
              detail::has_trait(self, WHR_TRAIT_DEDICATED_LOCAL_MEMORY) ? R::local : R::global);
WHR_SYCL_FIELD(max_constant_buffer_size, std::uint64_t, max_constant_size);
WHR_SYCL_FIELD(max_constant_args, std::uint32_t, max_constant_args);
WHR_SYCL_INFO(error_correction_support, bool, detail::has_trait(self, WHR_TRAIT_ERROR_CORRECTION));
WHR_SYCL_INFO(host_unified_memory, bool, detail::has_trait(self, WHR_TRAIT_INTEGRATED));

// OpenCL's own
WHR_SYCL_FIELD(opencl_c_version, std::string, language);
WHR_SYCL_INFO(profile, std::string,
              detail::opencl_trait(self, WHR_TRAIT_EMBEDDED_PROFILE) ? "EMBEDDED_PROFILE"
                                                                     : "FULL_PROFILE");
WHR_SYCL_INFO(preferred_interop_user_sync, bool,
              detail::opencl_trait(self, WHR_TRAIT_PREFERS_USER_SYNC));
WHR_SYCL_INFO(execution_capabilities, std::vector<execution_capability>,
              (profile::read(self), R(1, execution_capability::exec_kernel)));

// Wherry offers no images or built-in kernels, whatever the driver has.
WHR_SYCL_INFO(image_support, bool, self.has(aspect::image));
WHR_SYCL_INFO(max_read_image_args, std::uint32_t, 0);
WHR_SYCL_INFO(max_write_image_args, std::uint32_t, 0);
WHR_SYCL_INFO(max_samplers, std::uint32_t, 0);
WHR_SYCL_INFO(image2d_max_width, std::size_t, 0);
WHR_SYCL_INFO(image2d_max_height, std::size_t, 0);
WHR_SYCL_INFO(image3d_max_width, std::size_t, 0);
WHR_SYCL_INFO(image3d_max_height, std::size_t, 0);
WHR_SYCL_INFO(image3d_max_depth, std::size_t, 0);
WHR_SYCL_INFO(image_max_buffer_size, std::size_t, 0);
WHR_SYCL_INFO(image_max_array_size, std::size_t, 0);
WHR_SYCL_INFO(built_in_kernels, std::vector<std::string>, R());
WHR_SYCL_INFO(built_in_kernel_ids, std::vector<kernel_id>, R());

// Sub-devices
WHR_SYCL_FIELD(partition_max_sub_devices, std::uint32_t, max_sub_devices);
WHR_SYCL_INFO(partition_properties, std::vector<partition_property>,
              detail::from_bits<R>(detail::about(self).partition_kinds << 1));
WHR_SYCL_INFO(partition_affinity_domains, std::vector<partition_affinity_domain>,
              detail::from_bits<R>(detail::about(self).domains << 1));
WHR_SYCL_INFO(partition_type_property, partition_property,
              R(__builtin_ffs(static_cast<int>(detail::about(self).made_by))));
WHR_SYCL_INFO(partition_type_affinity_domain, partition_affinity_domain,
              R(__builtin_ffs(static_cast<int>(detail::about(self).made_in_domain))));
WHR_SYCL_INFO(parent_device, sycl::device, detail::parent_of(self));

#undef WHR_SYCL_FP_CONFIG
#undef WHR_SYCL_WIDTHS
#undef WHR_SYCL_FIELD
#undef WHR_SYCL_INFO

} // namespace info::device

#undef WHR_SYCL_ATOMIC_DESCRIPTORS

} // namespace sycl
