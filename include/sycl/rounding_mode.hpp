// Rounding modes, and the conversion of one number under each.
#pragma once

#include <sycl/detail/vector_traits.hpp>

#include <limits>

namespace sycl {

enum class rounding_mode { automatic, rte, rtz, rtp, rtn };

namespace detail {

/// `automatic` goes by the source's type, so a real is rounded to the nearest, unlike in a cast.
template <rounding_mode Mode, class T> T round_to_whole(T x) {
  constexpr bool single = std::is_same_v<T, float>;
  if constexpr (Mode == rounding_mode::automatic || Mode == rounding_mode::rte) {
    if constexpr (single)
      return __builtin_rintf(x);
    else
      return __builtin_rint(x);
  } else if constexpr (Mode == rounding_mode::rtp) {
    if constexpr (single)
      return __builtin_ceilf(x);
    else
      return __builtin_ceil(x);
  } else if constexpr (Mode == rounding_mode::rtn) {
    return -round_to_whole<rounding_mode::rtp>(-x);
  } else {
    return x; // the cast that follows cuts the fraction off
  }
}

/// A cast gives the nearest value. Where that lies on the wrong side of `x`, its neighbour is the
/// answer. Drivers differ in which rounding decorations they honour, and this needs none.
template <class To, rounding_mode Mode, class From> constexpr To round_directed(From x) {
  const To nearest = static_cast<To>(x);
  const bool negative = nearest < 0 || x < From{};
  bool too_far = true, too_near = false;
  // The largest integers round up to a power of two that does not convert back.
  if (!std::is_integral_v<From> || nearest < static_cast<To>(std::numeric_limits<From>::max())) {
    const From back = static_cast<From>(nearest);
    too_far = negative ? back < x : back > x;
    too_near = negative ? back > x : back < x;
  }
  const bool inwards = Mode == rounding_mode::rtz || (Mode == rounding_mode::rtp) == negative;
  auto bits = __builtin_bit_cast(mask_t<To>, nearest);
  if (inwards && too_far) --bits;
  if (!inwards && too_near) ++bits;
  return __builtin_bit_cast(To, bits);
}

template <class To, rounding_mode Mode, class From> To convert_number(From x) {
  constexpr bool directed = Mode != rounding_mode::automatic && Mode != rounding_mode::rte;
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (std::is_same_v<From, std::byte>) {
    return convert_number<To, Mode>(static_cast<unsigned char>(x));
  } else if constexpr (std::is_same_v<To, std::byte>) {
    return static_cast<To>(convert_number<unsigned char, Mode>(x));
  } else if constexpr (is_short_real<From>) {
    return convert_number<To, Mode>(static_cast<float>(x));
  } else if constexpr (is_short_real<To> && directed) {
    // Two roundings in one direction make one.
    return round_directed<To, Mode>(convert_number<float, Mode>(x));
  } else if constexpr (is_real<From> && is_integer<To>) {
    return static_cast<To>(round_to_whole<Mode>(x));
  } else if constexpr (is_real<To> && directed &&
                       (std::numeric_limits<From>::digits > std::numeric_limits<To>::digits)) {
    return round_directed<To, Mode>(x);
  } else {
    return static_cast<To>(x);
  }
}

} // namespace detail
} // namespace sycl
