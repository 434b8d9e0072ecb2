// oneAPI's math functions for bfloat16, as a scalar or in a vec or marray.
#pragma once

#include <sycl/builtins/math.hpp>
#include <sycl/builtins/relational.hpp>
#include <sycl/ext/oneapi/bfloat16.hpp>

#define SYCL_EXT_ONEAPI_BFLOAT16_MATH_FUNCTIONS 1

namespace sycl::detail {

template <class A, class... Rest>
using bfloat16_call_t =
    std::enable_if_t<std::is_same_v<element_t<A>, bfloat16>, call_t<exact_rule<A, Rest...>>>;

} // namespace sycl::detail

namespace sycl::ext::oneapi {

// Narrower than the core's functions, so they win where both are visible.
#define WHR_SYCL_BFLOAT16(name, Result, call)                                                      \
  template <class A, class... Rest, class V = sycl::detail::bfloat16_call_t<A, Rest...>,           \
            class = decltype(sycl::name(std::declval<V>(),                                         \
                                        std::declval<sycl::detail::value_t<Rest>>()...))>          \
  Result name(const A &x, const Rest &...rest) {                                                   \
    return call;                                                                                   \
  }                                                                                                \
  namespace experimental {                                                                         \
  using oneapi::name;                                                                              \
  }
// Of a scalar the core's function gives a float, which converts back.
#define WHR_SYCL_PLAIN(name)                                                                       \
  WHR_SYCL_BFLOAT16(name, V, sycl::name(V(x), sycl::detail::value_t<Rest>(rest)...))
WHR_SYCL_PLAIN(ceil)
WHR_SYCL_PLAIN(cos)
WHR_SYCL_PLAIN(exp)
WHR_SYCL_PLAIN(exp10)
WHR_SYCL_PLAIN(exp2)
WHR_SYCL_PLAIN(fabs)
WHR_SYCL_PLAIN(floor)
WHR_SYCL_PLAIN(fmax)
WHR_SYCL_PLAIN(fmin)
WHR_SYCL_PLAIN(log)
WHR_SYCL_PLAIN(log10)
WHR_SYCL_PLAIN(log2)
WHR_SYCL_PLAIN(rint)
WHR_SYCL_PLAIN(rsqrt)
WHR_SYCL_PLAIN(sin)
WHR_SYCL_PLAIN(sqrt)
WHR_SYCL_PLAIN(tanh)
WHR_SYCL_PLAIN(trunc)
WHR_SYCL_BFLOAT16(isnan, sycl::detail::truth_t<V>, sycl::isnan(V(x), rest...))
WHR_SYCL_BFLOAT16(
    fma, V, sycl::detail::each_lane<&sycl::detail::scalar::fused<bfloat16>>::apply<V>(x, rest...))
#undef WHR_SYCL_PLAIN
#undef WHR_SYCL_BFLOAT16

} // namespace sycl::ext::oneapi
