// The common functions; min, max and clamp take integers as well.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl {
namespace detail::scalar {

template <class T> T min(T x, T y) { return y < x ? y : x; }
template <class T> T max(T x, T y) { return x < y ? y : x; }
template <class T> T clamp(T x, T low, T high) {
  if constexpr (is_real<T>)
    return fmin(fmax(x, low), high);
  else
    return min(max(x, low), high);
}

template <class T> T degrees(T x) { return x * static_cast<T>(57.295779513082320876798); }
template <class T> T radians(T x) { return x * static_cast<T>(0.017453292519943295769237); }
template <class T> T mix(T x, T y, T share) { return x + (y - x) * share; }
template <class T> T step(T edge, T x) { return x < edge ? T{0} : T{1}; }
template <class T> T sign(T x) { return isnan(x) ? T{0} : x == 0 ? x : copysign(T{1}, x); }
template <class T> T smoothstep(T low, T high, T x) {
  const T t = clamp<wide_t<T>>((x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

} // namespace detail::scalar

#define WHR_SYCL_COMMON(name, n, elements)                                                         \
  WHR_SYCL_BUILTIN(name, name, n, exact_rule, detail::elements<T>, V)
WHR_SYCL_COMMON(clamp, 3, is_real_or_integer)
WHR_SYCL_COMMON(max, 2, is_real_or_integer)
WHR_SYCL_COMMON(min, 2, is_real_or_integer)
WHR_SYCL_COMMON(degrees, 1, is_real)
WHR_SYCL_COMMON(radians, 1, is_real)
WHR_SYCL_COMMON(sign, 1, is_real)
WHR_SYCL_COMMON(step, 2, is_real)
#undef WHR_SYCL_COMMON

// The specification gives these as expressions in the arguments' own type.
WHR_SYCL_BUILTIN_IN(T, mix, mix, 3, exact_rule, detail::is_real<T>, V)
WHR_SYCL_BUILTIN_IN(T, smoothstep, smoothstep, 3, exact_rule, detail::is_real<T>, V)

// For a call that names the vector's type, which the specification makes the only parameter here.
template <class A, detail::only_if<detail::lanes<A> != 0> = 0>
detail::value_t<A> step(detail::element_t<A> edge, const detail::value_t<A> &x) {
  return sycl::step(edge, x);
}
template <class A, detail::only_if<detail::lanes<A> != 0> = 0>
detail::value_t<A> smoothstep(detail::element_t<A> low, detail::element_t<A> high,
                              const detail::value_t<A> &x) {
  return sycl::smoothstep(low, high, x);
}

// Narrower than their namesakes in std, which would win a tie and cannot compare vectors.
// NOLINTBEGIN(bugprone-macro-parentheses): `kind` is a template
#define WHR_SYCL_BEFORE_STD(kind, Size, name, parameters, ...)                                     \
  template <class T, Size N, detail::only_if<detail::is_real_or_integer<T>> = 0>                   \
  kind<T, N> name parameters {                                                                     \
    return detail::each_lane<&detail::scalar::name<detail::wide_t<T>>>::template apply<            \
        kind<T, N>>(__VA_ARGS__);                                                                  \
  }
#define WHR_SYCL_FOR(kind, Size)                                                                   \
  WHR_SYCL_BEFORE_STD(kind, Size, clamp, (kind<T, N> x, kind<T, N> low, kind<T, N> high), x, low,  \
                      high)                                                                        \
  WHR_SYCL_BEFORE_STD(kind, Size, max, (kind<T, N> x, kind<T, N> y), x, y)                         \
  WHR_SYCL_BEFORE_STD(kind, Size, min, (kind<T, N> x, kind<T, N> y), x, y)
// NOLINTEND(bugprone-macro-parentheses)
WHR_SYCL_FOR(vec, int)
WHR_SYCL_FOR(marray, std::size_t)
#undef WHR_SYCL_FOR
#undef WHR_SYCL_BEFORE_STD

} // namespace sycl
