// What a handler must know of kernels and bundles, which are defined after it.
#pragma once

#include <type_traits>

namespace sycl {

enum class bundle_state { input, object, executable, ext_oneapi_source };

class kernel;
class kernel_id;
template <bundle_state State> class device_image;
template <bundle_state State> class kernel_bundle;

namespace detail {

template <class> class basic_launch_choices;

template <class T> inline constexpr bool is_kernel_object = std::is_same_v<T, kernel>;

} // namespace detail
} // namespace sycl
