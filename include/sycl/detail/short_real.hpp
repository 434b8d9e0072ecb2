// What half and bfloat16 have in common. Each converts to float alone, so comparisons and output
// are float's.
#pragma once

#include <sycl/rounding_mode.hpp>

#include <iosfwd>
#include <string> // the least that declares std::hash

namespace sycl::detail {

/// A float that rounds to 16 bits as `x` does. Rounding to the nearest twice would not: an inexact
/// value is marked in the last bit instead, so that it is never taken for a tie.
template <class T> constexpr float before_narrowing(T x) {
  if constexpr (std::numeric_limits<T>::digits <= std::numeric_limits<float>::digits) {
    return static_cast<float>(x);
  } else {
    const float inner = detail::round_directed<float, rounding_mode::rtz>(x);
    const std::uint32_t inexact = static_cast<T>(inner) != x;
    return __builtin_bit_cast(float, __builtin_bit_cast(std::uint32_t, inner) | inexact);
  }
}

/// `value >> count`, rounded to the nearest, and to even on a tie.
constexpr std::uint32_t shift_to_even(std::uint32_t value, std::uint32_t count) {
  return (value + (1U << (count - 1)) - 1 + (value >> count & 1)) >> count;
}

template <class T>
inline constexpr bool makes_short_real = std::is_arithmetic_v<T> || is_short_real<T>;

/// The type of `L op R` for a short `L`. A half beside a wider real is left to the language, which
/// gives the wider type.
template <class L, class R> struct short_result {};
template <class R>
struct short_result<half, R>
    : std::enable_if<std::is_integral_v<R> || std::is_same_v<R, half>, half> {};
template <class R>
struct short_result<bfloat16, R> : std::enable_if<makes_short_real<R>, bfloat16> {};
template <class L, class R>
using short_result_t = typename std::conditional_t<is_short_real<L> && !std::is_same_v<R, bfloat16>,
                                                   short_result<L, R>, short_result<R, L>>::type;

/// Only an operand with the base below brings these into a lookup. They work in float, which has
/// digits enough that the second rounding changes nothing.
namespace short_real {

template <class Storage> class holder {
protected:
  holder() = default;
  explicit constexpr holder(Storage value) : value_(value) {}

  Storage value_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define WHR_SYCL_ARITHMETIC(op)                                                                    \
  template <class L, class R, class Result = short_result_t<L, R>>                                 \
  constexpr Result operator op(L left, R right) {                                                  \
    return static_cast<float>(left) op static_cast<float>(right);                                  \
  }                                                                                                \
  template <class L, class R, only_if<is_short_real<L>> = 0,                                       \
            class Via = std::conditional_t<std::is_convertible_v<R, float>, float, L>,             \
            only_if<std::is_convertible_v<R, Via>> = 0>                                            \
  constexpr L &operator op## = (L & left, const R &right) {                                        \
    return left = static_cast<float>(left) op static_cast<float>(static_cast<Via>(right));         \
  }
#define WHR_SYCL_SIGNED(op, step)                                                                  \
  template <class T, only_if<is_short_real<T>> = 0> constexpr T operator op(T x) {                 \
    return op static_cast<float>(x);                                                               \
  }                                                                                                \
  template <class T, only_if<is_short_real<T>> = 0> constexpr T &operator step(T &x) {             \
    return x = x op 1;                                                                             \
  }                                                                                                \
  template <class T, only_if<is_short_real<T>> = 0> constexpr T operator step(T &x, int) {         \
    const T before = x;                                                                            \
    step x;                                                                                        \
    return before;                                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
WHR_SYCL_ARITHMETIC(+)
WHR_SYCL_ARITHMETIC(-)
WHR_SYCL_ARITHMETIC(*)
WHR_SYCL_ARITHMETIC(/)
WHR_SYCL_SIGNED(+, ++)
WHR_SYCL_SIGNED(-, --)
#undef WHR_SYCL_SIGNED
#undef WHR_SYCL_ARITHMETIC

template <class Char, class Traits, class T, only_if<is_short_real<T>> = 0>
std::basic_istream<Char, Traits> &operator>>(std::basic_istream<Char, Traits> &in, T &x) {
  if (double wide = 0; in >> wide) x = wide;
  return in;
}

} // namespace short_real

template <class T, int Digits, int MaxExponent> struct short_real_limits {
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false,
                        is_exact = false, has_infinity = true, has_quiet_NaN = true,
                        has_signaling_NaN = true, has_denorm_loss = false,
                        is_iec559 = std::is_same_v<T, half>, is_bounded = true, is_modulo = false,
                        traps = false, tinyness_before = false;
  static constexpr auto has_denorm = std::numeric_limits<float>::has_denorm;
  static constexpr auto round_style = std::round_to_nearest;
  // 0.301 is log10(2).
  static constexpr int radix = 2, digits = Digits, digits10 = (Digits - 1) * 301 / 1000,
                       max_digits10 = 2 + Digits * 301 / 1000, max_exponent = MaxExponent,
                       max_exponent10 = MaxExponent * 301 / 1000, min_exponent = 3 - MaxExponent,
                       min_exponent10 = (min_exponent - 1) * 301 / 1000;

  static constexpr T min() noexcept { return of(unit); }
  static constexpr T max() noexcept { return of(infinite - 1); }
  static constexpr T lowest() noexcept { return of(0x8000 + infinite - 1); }
  static constexpr T epsilon() noexcept { return of((MaxExponent - Digits) * unit); }
  static constexpr T round_error() noexcept { return of((MaxExponent - 2) * unit); }
  static constexpr T infinity() noexcept { return of(infinite); }
  static constexpr T quiet_NaN() noexcept { return of(infinite + unit / 2); }
  static constexpr T signaling_NaN() noexcept { return of(infinite + unit / 4); }
  static constexpr T denorm_min() noexcept { return of(1); }

private:
  static constexpr int unit = 1 << (Digits - 1), infinite = 0x8000 - unit;
  static constexpr T of(int bits) {
    return __builtin_bit_cast(T, static_cast<std::uint16_t>(bits));
  }
};

template <class T> struct short_real_hash {
  /// The two zeros are equal, so they hash alike.
  std::size_t operator()(T x) const noexcept {
    return x == 0 ? 0 : __builtin_bit_cast(std::uint16_t, x);
  }
};

} // namespace sycl::detail
