// Classifies floating-point numbers by their bits, which also holds under -ffast-math.
#pragma once

#include <sycl/detail/vector_traits.hpp>

#include <limits>

namespace sycl::detail::scalar {

template <class T> using bits_t = std::make_unsigned_t<mask_t<T>>;
template <class T> constexpr bits_t<T> to_bits(T x) { return __builtin_bit_cast(bits_t<T>, x); }
template <class T> constexpr T from_bits(bits_t<T> bits) { return __builtin_bit_cast(T, bits); }

template <class T>
inline constexpr bits_t<T> magnitude_mask = std::numeric_limits<mask_t<T>>::max();
template <class T>
inline constexpr bits_t<T> least_normal_bits = bits_t<T>{1} << (std::numeric_limits<T>::digits - 1);
template <class T>
inline constexpr bits_t<T> infinity_bits = magnitude_mask<T> - (least_normal_bits<T> - 1);

template <class T> bits_t<T> magnitude(T x) { return to_bits(x) & magnitude_mask<T>; }

/// For integers too: whether the highest bit is set.
template <class T> bool signbit(T x) { return to_bits(x) > magnitude_mask<T>; }
template <class T> bool isnan(T x) { return magnitude(x) > infinity_bits<T>; }
template <class T> bool isinf(T x) { return magnitude(x) == infinity_bits<T>; }
template <class T> bool isfinite(T x) { return magnitude(x) < infinity_bits<T>; }
template <class T> bool isnormal(T x) {
  return isfinite(x) && magnitude(x) >= least_normal_bits<T>;
}

template <class T> T nan(bits_t<T> code) {
  constexpr bits_t<T> quiet = least_normal_bits<T> / 2;
  return from_bits<T>(static_cast<bits_t<T>>(infinity_bits<T> | quiet | (code & (quiet - 1))));
}

} // namespace sycl::detail::scalar
