// oneAPI's bfloat16: the upper half of a float. It is integer arithmetic, so any device has it.
#pragma once

#include <sycl/half.hpp>

#define SYCL_EXT_ONEAPI_BFLOAT16 1

namespace sycl::ext::oneapi {

class bfloat16 : sycl::detail::short_real::holder<std::uint16_t> {
public:
  bfloat16() = default;
  constexpr bfloat16(float value) noexcept : holder(narrow(value)) {}
  template <class T, sycl::detail::only_if<sycl::detail::makes_short_real<T>> = 0>
  constexpr bfloat16(T value) noexcept : bfloat16(sycl::detail::before_narrowing(value)) {}

  constexpr operator float() const noexcept {
    return __builtin_bit_cast(float, std::uint32_t{value_} << 16);
  }

private:
  static constexpr std::uint16_t narrow(float x) {
    const auto bits = __builtin_bit_cast(std::uint32_t, x);
    const bool nan = (bits & 0x7fffffff) > 0x7f800000;
    return static_cast<std::uint16_t>(nan ? bits >> 16 | 0x40
                                          : sycl::detail::shift_to_even(bits, 16));
  }
};

namespace experimental {
using oneapi::bfloat16;
}

} // namespace sycl::ext::oneapi

template <>
class std::numeric_limits<sycl::ext::oneapi::bfloat16>
    : public sycl::detail::short_real_limits<sycl::ext::oneapi::bfloat16, 8, 128> {};
template <>
struct std::hash<sycl::ext::oneapi::bfloat16>
    : sycl::detail::short_real_hash<sycl::ext::oneapi::bfloat16> {};
