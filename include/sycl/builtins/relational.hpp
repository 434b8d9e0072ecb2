// The relational functions. A scalar's truth is a bool; so is an marray's; a vec's is its highest
// bit.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl {
namespace detail {

/// `bool` for an marray, and for the deprecated scalar form of any and all.
template <class A, class T = element_t<A>, bool Array = is_marray<value_t<A>>>
using verdict_t =
    std::enable_if_t<(Array && std::is_same_v<T, bool>) || (is_integer<T> && std::is_signed_v<T>),
                     std::conditional_t<Array || lanes<A> == 0, bool, int>>;

/// Whether the lanes of `C` can choose between those of two `V`.
template <class V, class C, class T = element_t<C>>
inline constexpr bool selects =
    lanes<V> != 0 && std::is_same_v<value_t<C>, reshape_t<V, T>> &&
    (is_marray<V> ? std::is_same_v<T, bool> : is_integer<T> && sizeof(T) == sizeof(element_t<V>));

template <class T> bool is_true(T lane) {
  if constexpr (std::is_same_v<T, bool>)
    return lane;
  else
    return scalar::signbit(lane);
}

template <class A> bool has_lane(const A &x, bool truth) {
  bool found = false;
  for (int i = 0; i < (lanes<A> != 0 ? lanes<A> : 1); ++i)
    found |= detail::is_true(detail::lane<element_t<A>, lanes<A>>(x, i)) == truth;
  return found;
}

namespace scalar {

template <class T> bool isequal(T x, T y) { return x == y; }
template <class T> bool isnotequal(T x, T y) { return x != y; }
template <class T> bool isgreater(T x, T y) { return x > y; }
template <class T> bool isgreaterequal(T x, T y) { return x >= y; }
template <class T> bool isless(T x, T y) { return x < y; }
template <class T> bool islessequal(T x, T y) { return x <= y; }
template <class T> bool islessgreater(T x, T y) { return x < y || x > y; }
template <class T> bool isunordered(T x, T y) { return isnan(x) || isnan(y); }
template <class T> bool isordered(T x, T y) { return !isunordered(x, y); }

template <class T> T bitselect(T a, T b, T c) {
  return from_bits<T>(
      static_cast<bits_t<T>>((to_bits(a) & ~to_bits(c)) | (to_bits(b) & to_bits(c))));
}
template <class T, class C> T select(T a, T b, C c) { return detail::is_true(c) ? b : a; }

} // namespace scalar
} // namespace detail

#define WHR_SYCL_TEST(name, n)                                                                     \
  WHR_SYCL_BUILTIN_IN(T, name, name, n, converting_rule, detail::is_real<T>, detail::truth_t<V>)
WHR_SYCL_TEST(isequal, 2)
WHR_SYCL_TEST(isnotequal, 2)
WHR_SYCL_TEST(isgreater, 2)
WHR_SYCL_TEST(isgreaterequal, 2)
WHR_SYCL_TEST(isless, 2)
WHR_SYCL_TEST(islessequal, 2)
WHR_SYCL_TEST(islessgreater, 2)
WHR_SYCL_TEST(isordered, 2)
WHR_SYCL_TEST(isunordered, 2)
WHR_SYCL_TEST(isfinite, 1)
WHR_SYCL_TEST(isinf, 1)
WHR_SYCL_TEST(isnan, 1)
WHR_SYCL_TEST(isnormal, 1)
WHR_SYCL_TEST(signbit, 1)
#undef WHR_SYCL_TEST

WHR_SYCL_BUILTIN_IN(T, bitselect, bitselect, 3, exact_rule, detail::is_real_or_integer<T>, V)

template <class A> detail::verdict_t<A> any(A x) { return detail::has_lane(x, true); }
template <class A> detail::verdict_t<A> all(A x) { return !detail::has_lane(x, false); }

template <class T, detail::only_if<detail::is_real_or_integer<T>> = 0> T select(T a, T b, bool c) {
  return c ? b : a;
}

template <class A, class B, class C, class V = detail::call_t<detail::exact_rule<A, B>>,
          class T = detail::element_t<V>,
          detail::only_if<detail::is_real_or_integer<T> && detail::selects<V, C>> = 0>
V select(A a, B b, C c) {
  return detail::each_lane<&detail::scalar::select<T, detail::element_t<C>>>::template apply<V>(
      a, b, c);
}

} // namespace sycl
