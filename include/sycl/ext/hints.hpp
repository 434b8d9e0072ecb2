// The properties of oneAPI's and Intel's extensions that only allow or ask for an optimisation.
// They change nothing here.
#pragma once

#include <sycl/queue.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define WHR_SYCL_HINT(space, name)                                                                 \
  namespace space {                                                                                \
  struct name : sycl::detail::property<sycl::detail::property_kind::name> {};                      \
  }
#define WHR_SYCL_QUEUE_HINT(vendor, name)                                                          \
  WHR_SYCL_HINT(ext::vendor::property::queue, name)                                                \
  template <> struct is_property_of<ext::vendor::property::queue::name, queue> : std::true_type {};
// NOLINTEND(bugprone-macro-parentheses)

namespace sycl {

WHR_SYCL_QUEUE_HINT(oneapi, discard_events)
WHR_SYCL_QUEUE_HINT(oneapi, priority_low)
WHR_SYCL_QUEUE_HINT(oneapi, priority_normal)
WHR_SYCL_QUEUE_HINT(oneapi, priority_high)
WHR_SYCL_QUEUE_HINT(intel, immediate_command_list)
WHR_SYCL_QUEUE_HINT(intel, no_immediate_command_list)
WHR_SYCL_HINT(ext::oneapi::property, no_alias)
WHR_SYCL_HINT(ext::oneapi::property, no_offset)

namespace ext::oneapi {
inline constexpr property::no_alias no_alias{};
inline constexpr property::no_offset no_offset{};
using accessor_property_list = property_list;
} // namespace ext::oneapi

} // namespace sycl

#undef WHR_SYCL_QUEUE_HINT
#undef WHR_SYCL_HINT
