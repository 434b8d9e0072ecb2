// The bits of one type, read as another.
#pragma once

#include <type_traits>

#if __cplusplus > 201703L && __has_include(<bit>)
#include <bit>
#endif

namespace sycl {

#ifdef __cpp_lib_bit_cast
using std::bit_cast;
#else
template <class To, class From>
constexpr std::enable_if_t<sizeof(To) == sizeof(From) && std::is_trivially_copyable_v<To> &&
                               std::is_trivially_copyable_v<From>,
                           To> bit_cast(const From &from) noexcept {
  return __builtin_bit_cast(To, from);
}
#endif

} // namespace sycl
