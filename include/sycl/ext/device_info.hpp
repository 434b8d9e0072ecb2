// The descriptors of devices that Khronos's, oneAPI's and Intel's extensions add.
#pragma once

#include <sycl/info.hpp>

#include <array>

#define SYCL_KHR_MAX_WORK_GROUP_QUERIES 1

namespace sycl {
namespace detail {

inline whr_device_info about(const device &self, aspect needed) {
  if (!self.has(needed))
    raise(errc::feature_not_supported, std::string("get_info: the device lacks aspect::") +
                                           aspect_name(static_cast<int>(needed)));
  return about(self);
}

template <class Bytes> Bytes uuid_of(const device &self) {
  Bytes bytes;
  std::memcpy(bytes.data(), about(self, aspect::ext_intel_device_info_uuid).uuid, sizeof bytes);
  return bytes;
}

inline std::uint64_t free_memory_of(const device &self) {
  std::uint64_t size;
  check(whr_device_get_free_memory(handles::of(self), &size));
  return size;
}

/// A launch is limited in each dimension alone, and in all by the work-items that a size_t counts.
inline std::size_t most_groups(const device &self) {
  whr_device_info limits = about(self);
  std::size_t product = 1;
  for (std::size_t count : limits.max_group_count)
    if (__builtin_mul_overflow(product, count, &product)) return SIZE_MAX;
  return product;
}

} // namespace detail

namespace khr::info::device {
template <int Dimensions = 3> struct max_work_group_range {
  using return_type = range<Dimensions>;
  using object_type = sycl::device;
  static return_type read(const sycl::device &self) {
    return detail::reversed<return_type, Dimensions>(detail::about(self).max_group_count);
  }
};
WHR_SYCL_DESCRIPTOR(sycl::device, max_work_group_range_size, std::size_t,
                    detail::most_groups(self));
} // namespace khr::info::device

namespace ext::oneapi::experimental::info::device {
template <int Dimensions>
struct max_work_groups : khr::info::device::max_work_group_range<Dimensions> {
  using return_type = id<Dimensions>;
};
using max_global_work_groups = khr::info::device::max_work_group_range_size;
} // namespace ext::oneapi::experimental::info::device

// What DPC++ had before there were aspects.
namespace info::device {
#define WHR_SYCL_ASPECT(name) WHR_SYCL_DESCRIPTOR(sycl::device, name, bool, self.has(aspect::name))
WHR_SYCL_ASPECT(atomic64);
WHR_SYCL_ASPECT(usm_device_allocations);
WHR_SYCL_ASPECT(usm_host_allocations);
WHR_SYCL_ASPECT(usm_shared_allocations);
WHR_SYCL_ASPECT(usm_system_allocations);
#undef WHR_SYCL_ASPECT
} // namespace info::device

namespace ext::intel::info::device {
#define WHR_SYCL_FIELD(name, Type, field)                                                          \
  WHR_SYCL_DESCRIPTOR(sycl::device, name, Type,                                                    \
                      sycl::detail::about(self, aspect::ext_intel_##name).field)
WHR_SYCL_FIELD(device_id, std::uint32_t, device_id);
WHR_SYCL_FIELD(pci_address, std::string, pci_address);
WHR_SYCL_FIELD(memory_clock_rate, std::uint32_t, memory_clock_mhz);
WHR_SYCL_FIELD(memory_bus_width, std::uint32_t, memory_bus_width);
#undef WHR_SYCL_FIELD
WHR_SYCL_DESCRIPTOR(sycl::device, free_memory, std::uint64_t, sycl::detail::free_memory_of(self));
struct uuid {
  using return_type = std::array<unsigned char, 16>;
  using object_type = sycl::device;
  template <class R = return_type> static R read(const sycl::device &self) {
    return sycl::detail::uuid_of<R>(self);
  }
};
} // namespace ext::intel::info::device

} // namespace sycl
