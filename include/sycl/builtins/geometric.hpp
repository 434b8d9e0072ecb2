// The geometric functions, on points of up to four dimensions.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl {
namespace detail {

template <class A, class B = A, class V = value_t<A>>
using point_t =
    std::enable_if_t<is_real<element_t<V>> && lanes<V> <= 4 && std::is_same_v<V, value_t<B>>, V>;
template <class A, class B = A>
using float_point_t = std::enable_if_t<std::is_same_v<element_t<A>, float>, point_t<A, B>>;

template <class To, class A> To cast_lanes(const A &point) {
  if constexpr (lanes<A> == 0) {
    return point;
  } else {
    To out{};
    for (int i = 0; i < lanes<A>; ++i) out[i] = point[i];
    return out;
  }
}

/// The point in the type that it is worked on in, so that only a result is rounded to 16 bits.
template <class A, class W = reshape_t<A, wide_t<element_t<A>>>> W widened(const A &point) {
  return detail::cast_lanes<W>(point);
}

template <class V> element_t<V> dot_product(const V &a, const V &b) {
  if constexpr (lanes<V> == 0) {
    return a * b;
  } else {
    element_t<V> sum = a[0] * b[0];
    for (int i = 1; i < lanes<V>; ++i) sum += a[i] * b[i];
    return sum;
  }
}

/// A power of two to scale a point by, given the sum of its squares, so that the sum neither
/// overflows nor loses digits.
template <class T> T safe_scale(T squares) {
  using limits = std::numeric_limits<T>;
  constexpr T large = std::is_same_v<T, float> ? T{0x1p100} : static_cast<T>(0x1p600);
  constexpr T small = 1 / (std::is_same_v<T, float> ? T{0x1p66} : large);
  return squares < limits::min() / limits::epsilon() ? large : scalar::isinf(squares) ? small : 1;
}

template <class T> T direction_of_infinity(T x) {
  return scalar::copysign(scalar::isinf(x) ? T{1} : T{0}, x);
}

template <class V> element_t<V> length_of(const V &point) {
  const auto squares = detail::dot_product(point, point);
  const auto scale = detail::safe_scale(squares);
  if (scale == 1) return scalar::sqrt(squares);
  const V scaled = point * scale;
  return scalar::sqrt(detail::dot_product(scaled, scaled)) / scale;
}

template <class V> V direction_of(const V &point) {
  using T = element_t<V>;
  V scaled = point;
  T squares = detail::dot_product(scaled, scaled);
  if (const T scale = detail::safe_scale(squares); scale != 1) {
    scaled *= scale;
    if (scalar::isinf(detail::dot_product(scaled, scaled)))
      scaled = each_lane<&direction_of_infinity<T>>::template apply<V>(scaled);
    squares = detail::dot_product(scaled, scaled);
    if (squares == 0) return point;
  }
  return scaled * scalar::rsqrt(squares);
}

} // namespace detail

template <class A, class B, class V = detail::point_t<A, B>> detail::element_t<V> dot(A a, B b) {
  return detail::dot_product(detail::widened(a), detail::widened(b));
}

template <class A, class B, class V = detail::point_t<A, B>,
          detail::only_if<(detail::lanes<V> >= 3)> = 0>
V cross(A left, B right) {
  const auto a = detail::widened(left), b = detail::widened(right);
  V out{};
  out[0] = a[1] * b[2] - a[2] * b[1];
  out[1] = a[2] * b[0] - a[0] * b[2];
  out[2] = a[0] * b[1] - a[1] * b[0];
  return out;
}

template <class A, class V = detail::point_t<A>> detail::element_t<V> length(A point) {
  return detail::length_of(detail::widened(point));
}

template <class A, class V = detail::point_t<A>> V normalize(A point) {
  return detail::cast_lanes<V>(detail::direction_of(detail::widened(point)));
}

template <class A, class V = detail::float_point_t<A>> float fast_length(A point) {
  return detail::scalar::half_sqrt(detail::dot_product<V>(point, point));
}

template <class A, class V = detail::float_point_t<A>> V fast_normalize(A point) {
  const float squares = detail::dot_product<V>(point, point);
  if (squares < std::numeric_limits<float>::min()) return point;
  return point * detail::scalar::half_rsqrt(squares);
}

template <class A, class B, class V = detail::point_t<A, B>>
detail::element_t<V> distance(A a, B b) {
  return detail::length_of(detail::widened(a) - detail::widened(b));
}

template <class A, class B, class = detail::float_point_t<A, B>> float fast_distance(A a, B b) {
  return sycl::fast_length(a - b);
}

} // namespace sycl
