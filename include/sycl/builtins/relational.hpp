// The relational functions. A scalar's truth is a bool; a lane's is its highest bit.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl {
namespace detail {

template <class V>
using truth_t = std::conditional_t<lanes<V> == 0, bool, reshape_t<V, mask_t<element_t<V>>>>;

/// `bool` for the deprecated scalar form of any and all.
template <class A, class T = element_t<A>>
using verdict_t = std::enable_if_t<is_integer<T> && std::is_signed_v<T>,
                                   std::conditional_t<lanes<A> == 0, bool, int>>;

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
template <class T> T select(T a, T b, mask_t<T> c) { return c < 0 ? b : a; }

} // namespace scalar
} // namespace detail

#define WHR_SYCL_TEST(name, n)                                                                     \
  WHR_SYCL_BUILTIN(name, name, n, converting_rule, detail::is_real<T>, detail::truth_t<V>)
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

WHR_SYCL_BUILTIN(bitselect, bitselect, 3, exact_rule, detail::is_real_or_integer<T>, V)

template <class A> detail::verdict_t<A> any(A x) {
  bool found = false;
  for (int i = 0; i < (detail::lanes<A> != 0 ? detail::lanes<A> : 1); ++i)
    found |= detail::lane<detail::element_t<A>, detail::lanes<A>>(x, i) < 0;
  return found;
}

template <class A> detail::verdict_t<A> all(A x) {
  return !sycl::any(static_cast<detail::value_t<A>>(~x));
}

template <class T, detail::only_if<detail::is_real_or_integer<T>> = 0> T select(T a, T b, bool c) {
  return c ? b : a;
}

template <
    class A, class B, class C, class V = detail::call_t<detail::exact_rule<A, B>>,
    class T = detail::element_t<V>,
    detail::only_if<detail::lanes<V> != 0 && detail::lanes<C> == detail::lanes<V> &&
                    detail::is_real_or_integer<T> && detail::is_integer<detail::element_t<C>> &&
                    sizeof(detail::element_t<C>) == sizeof(T)> = 0>
V select(A a, B b, C c) {
  return detail::each_lane<&detail::scalar::select<T>>::template apply<V>(a, b, c);
}

} // namespace sycl
