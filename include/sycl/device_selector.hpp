// The standard device selectors.
#pragma once

#include <sycl/device.hpp>

#include <cstdint>
#include <vector>

namespace sycl {

inline int default_selector_v(const device &candidate) {
  return detail::default_score(detail::handles::of(candidate));
}

namespace detail {

/// Each member has a bit for each aspect.
struct aspect_filter {
  std::uint64_t required, denied;

  static constexpr std::uint64_t bit(aspect which) {
    return std::uint64_t{1} << static_cast<int>(which);
  }

  int operator()(const device &candidate) const {
    for (int i = 0; i < aspect_count; i++) {
      auto which = static_cast<aspect>(i);
      if ((candidate.has(which) ? denied : required) & bit(which)) return -1;
    }
    return default_selector_v(candidate);
  }
};

} // namespace detail

inline detail::aspect_filter aspect_selector(const std::vector<aspect> &required,
                                             const std::vector<aspect> &denied = {}) {
  detail::aspect_filter filter{0, 0};
  for (aspect which : required) filter.required |= filter.bit(which);
  for (aspect which : denied) filter.denied |= filter.bit(which);
  return filter;
}

template <class... More, std::enable_if_t<(std::is_same_v<More, aspect> && ...), int> = 0>
detail::aspect_filter aspect_selector(aspect first, More... more) {
  return {(detail::aspect_filter::bit(first) | ... | detail::aspect_filter::bit(more)), 0};
}

template <aspect... Required> detail::aspect_filter aspect_selector() {
  return {(std::uint64_t{0} | ... | detail::aspect_filter::bit(Required)), 0};
}

inline int cpu_selector_v(const device &candidate) {
  return aspect_selector(aspect::cpu)(candidate);
}
inline int gpu_selector_v(const device &candidate) {
  return aspect_selector(aspect::gpu)(candidate);
}
inline int accelerator_selector_v(const device &candidate) {
  return aspect_selector(aspect::accelerator)(candidate);
}

/// SYCL 1.2.1's base of all selectors.
class device_selector {
public:
  device_selector() = default;
  device_selector(const device_selector &) = default;
  device_selector &operator=(const device_selector &) = default;
  virtual ~device_selector() = default;

  virtual int operator()(const device &candidate) const = 0;
  virtual device select_device() const { return device(*this); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name being declared
#define WHR_SYCL_SELECTOR_CLASS(name)                                                              \
  class WHR_SYCL_DEPRECATED("use " #name "_v") name : public device_selector {                     \
  public:                                                                                          \
    int operator()(const device &candidate) const override { return name##_v(candidate); }         \
  }
// NOLINTEND(bugprone-macro-parentheses)
WHR_SYCL_SELECTOR_CLASS(default_selector);
WHR_SYCL_SELECTOR_CLASS(cpu_selector);
WHR_SYCL_SELECTOR_CLASS(gpu_selector);
WHR_SYCL_SELECTOR_CLASS(accelerator_selector);
#undef WHR_SYCL_SELECTOR_CLASS

} // namespace sycl
