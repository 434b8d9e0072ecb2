// sycl::half: IEEE 754's binary16.
#pragma once

#include <sycl/detail/short_real.hpp>

namespace sycl {
namespace detail {

#ifdef __SYCL_DEVICE_ONLY__
using half_storage = _Float16;

constexpr half_storage narrow_to_half(float x) { return static_cast<half_storage>(x); }
constexpr float widen_half(half_storage x) { return static_cast<float>(x); }
#else
// Not _Float16, which needs a recent compiler's support library and changes how a half is passed.
using half_storage = std::uint16_t;

inline constexpr std::uint32_t half_rebias = (127 - 15) << 23, float_infinity = 0x7f800000;

constexpr half_storage narrow_to_half(float x) {
  const auto bits = __builtin_bit_cast(std::uint32_t, x);
  const std::uint32_t size = bits & 0x7fffffff, exponent = size >> 23;
  std::uint32_t out = 0;
  if (size > float_infinity)
    out = 0x7e00 | (size >> 13 & 0x1ff);
  else if (exponent > 127 + 15)
    out = 0x7c00;
  else if (exponent >= 127 - 14)
    out = shift_to_even(size - half_rebias, 13);
  else if (exponent >= 127 - 25)
    out = shift_to_even((size & 0x7fffff) | 0x800000, 126 - exponent);
  return static_cast<half_storage>((bits >> 16 & 0x8000) | out);
}

constexpr float widen_half(half_storage x) {
  const std::uint32_t size = x & 0x7fffU;
  std::uint32_t out = (size << 13) + half_rebias;
  if (size >= 0x7c00)
    out |= float_infinity;
  else if (size < 0x400)
    out = __builtin_bit_cast(std::uint32_t, static_cast<float>(size) * 0x1p-24F);
  return __builtin_bit_cast(float, (x & 0x8000U) << 16 | out);
}
#endif

} // namespace detail

class half : detail::short_real::holder<detail::half_storage> {
public:
  half() = default;
  constexpr half(float value) noexcept : holder(detail::narrow_to_half(value)) {}
  // An integer that a float does not hold is beyond every half.
  template <class T, detail::only_if<detail::makes_short_real<T>> = 0>
  constexpr half(T value) noexcept
      : half(std::is_integral_v<T> ? static_cast<float>(value) : detail::before_narrowing(value)) {}

  constexpr operator float() const noexcept { return detail::widen_half(value_); }
};

} // namespace sycl

template <>
class std::numeric_limits<sycl::half> : public sycl::detail::short_real_limits<sycl::half, 11, 16> {
};
template <> struct std::hash<sycl::half> : sycl::detail::short_real_hash<sycl::half> {};
