// The integer functions. One definition serves the host and every device.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl {
namespace detail::scalar {

template <class T> inline constexpr int width = 8 * sizeof(T);
template <class T> inline constexpr T highest = std::numeric_limits<T>::max();
template <class T> inline constexpr T lowest = std::numeric_limits<T>::min();

/// Unsigned and no narrower than int: arithmetic on it wraps, whatever `T` is.
template <class T> using word_t = decltype(0U + bits_t<T>{});
template <class T> word_t<T> word(T x) { return to_bits(x); }
template <class T> bool negative(T x) { return std::is_signed_v<T> && signbit(x); }

template <class T> T abs(T x) {
  if constexpr (is_real<T>)
    return fabs(x);
  else
    return negative(x) ? static_cast<T>(0 - word(x)) : x;
}
template <class T> T abs_diff(T x, T y) {
  return static_cast<T>(x < y ? word(y) - word(x) : word(x) - word(y));
}
template <class T> T hadd(T x, T y) { return static_cast<T>((x >> 1) + (y >> 1) + (x & y & 1)); }
template <class T> T rhadd(T x, T y) { return static_cast<T>((x >> 1) + (y >> 1) + ((x | y) & 1)); }

template <class T> T add_sat(T x, T y) {
  const T sum = static_cast<T>(word(x) + word(y));
  return negative(y) ? (sum > x ? lowest<T> : sum) : (sum < x ? highest<T> : sum);
}
template <class T> T sub_sat(T x, T y) {
  const T rest = static_cast<T>(word(x) - word(y));
  return negative(y) ? (rest < x ? highest<T> : rest) : (rest > x ? lowest<T> : rest);
}

template <class T> T clz(T x) {
  if (x == 0) return width<T>;
  if constexpr (sizeof(T) == 8)
    return static_cast<T>(__builtin_clzll(word(x)));
  else
    return static_cast<T>(__builtin_clz(word(x)) - (32 - width<T>));
}
template <class T> T ctz(T x) {
  if (x == 0) return width<T>;
  if constexpr (sizeof(T) == 8)
    return static_cast<T>(__builtin_ctzll(word(x)));
  else
    return static_cast<T>(__builtin_ctz(word(x)));
}
template <class T> T popcount(T x) {
  if constexpr (sizeof(T) == 8)
    return static_cast<T>(__builtin_popcountll(word(x)));
  else
    return static_cast<T>(__builtin_popcount(word(x)));
}
template <class T> T rotate(T x, T count) {
  constexpr word_t<T> last = width<T> - 1;
  return static_cast<T>(word(x) << (word(count) & last) | word(x) >> ((0 - word(count)) & last));
}

template <class T> T mul_hi(T x, T y) {
  if constexpr (sizeof(T) == 8) {
    // Read as unsigned, a negative factor is 2^64 too large, which adds the other to the high half.
    return static_cast<T>(high_product(word(x), word(y)) - (negative(x) ? word(y) : 0) -
                          (negative(y) ? word(x) : 0));
  } else {
    return static_cast<T>(static_cast<std::uint64_t>(x) * static_cast<std::uint64_t>(y) >>
                          width<T>);
  }
}
template <class T> T mad_hi(T x, T y, T z) { return static_cast<T>(word(mul_hi(x, y)) + word(z)); }
template <class T> T mul24(T x, T y) { return static_cast<T>(word(x) * word(y)); }
template <class T> T mad24(T x, T y, T z) { return static_cast<T>(word(x) * word(y) + word(z)); }

/// Sums in two halves; the result fits if the high half only extends the low one's sign.
template <class T> T mad_sat(T x, T y, T z) {
  const T low = mad24(x, y, z);
  const bool carry = word(low) < word(z);
  const T high = static_cast<T>(word(mul_hi(x, y)) + carry - negative(z));
  if (high == (negative(low) ? static_cast<T>(-1) : T{0})) return low;
  return negative(high) ? lowest<T> : highest<T>;
}

template <class T, class Twice = typename integers_of_size<2 * sizeof(T)>::type>
using doubled_t = std::conditional_t<std::is_signed_v<T>, Twice, std::make_unsigned_t<Twice>>;
template <class T> doubled_t<T> upsample(T high, bits_t<T> low) {
  return static_cast<doubled_t<T>>(word_t<doubled_t<T>>{to_bits(high)} << width<T> | low);
}

} // namespace detail::scalar

#define WHR_SYCL_INTEGER(name, n)                                                                  \
  WHR_SYCL_BUILTIN(name, name, n, exact_rule, detail::is_integer<T>, V)
WHR_SYCL_INTEGER(abs_diff, 2)
WHR_SYCL_INTEGER(add_sat, 2)
WHR_SYCL_INTEGER(clz, 1)
WHR_SYCL_INTEGER(ctz, 1)
WHR_SYCL_INTEGER(hadd, 2)
WHR_SYCL_INTEGER(mad_hi, 3)
WHR_SYCL_INTEGER(mad_sat, 3)
WHR_SYCL_INTEGER(mul_hi, 2)
WHR_SYCL_INTEGER(popcount, 1)
WHR_SYCL_INTEGER(rhadd, 2)
WHR_SYCL_INTEGER(rotate, 2)
WHR_SYCL_INTEGER(sub_sat, 2)
#undef WHR_SYCL_INTEGER

WHR_SYCL_BUILTIN(mad24, mad24, 3, exact_rule, detail::is_integer<T> && sizeof(T) == 4, V)
WHR_SYCL_BUILTIN(mul24, mul24, 2, exact_rule, detail::is_integer<T> && sizeof(T) == 4, V)

// The specification has no abs of a real number, but programs use one.
WHR_SYCL_BUILTIN(abs, abs, 1, exact_rule, detail::is_real_or_integer<T>, V)

template <class High, class Low, class T = detail::element_t<High>,
          detail::only_if<detail::is_integer<T> && sizeof(T) < 8> = 0,
          detail::only_if<std::is_same_v<detail::value_t<Low>,
                                         detail::reshape_t<High, detail::scalar::bits_t<T>>>> = 0,
          class Result = detail::reshape_t<High, detail::scalar::doubled_t<T>>>
Result upsample(High high, Low low) {
  return detail::each_lane<&detail::scalar::upsample<T>>::template apply<Result>(high, low);
}

} // namespace sycl
