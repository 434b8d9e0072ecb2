// Makes a built-in function for scalars, vectors, swizzles and marrays out of one for a single
// element.
//
// A built-in is one variadic template. It matches exactly, yet loses a tie to any plain function
// or narrower template, so `using namespace sycl;` adds no ambiguity to C, to std or to a program's
// own min and max.
#pragma once

#include <sycl/marray.hpp>
#include <sycl/vec.hpp>

#ifdef __SYCL_DEVICE_ONLY__
#include <sycl/detail/libm.hpp>
#else
#include <sycl/detail/math_host.hpp>
#endif

namespace sycl::detail {

template <class... A> struct widest {
  using type = void;
};
template <class A> struct widest<A> {
  using type = value_t<A>;
};
template <class A, class B, class... Rest>
struct widest<A, B, Rest...> : widest<std::conditional_t<(lanes<B> > lanes<A>), B, A>, Rest...> {};

/// Whether an `A` can be an argument of a call on `V`: a like vector, or a scalar for every lane.
template <class V, class A>
inline constexpr bool fits =
    lanes<A> != 0 && lanes<A> == lanes<V> ? std::is_same_v<value_t<A>, V>
                                          : std::is_convertible_v<A, element_t<V>>;

/// Scalars must be of one type, as in std::min.
template <class... A> struct exact_rule {
  using type = typename widest<A...>::type;
  static constexpr bool holds =
      lanes<type> != 0 ? (fits<type, A> && ...) : (std::is_same_v<type, A> && ...);
};

// What a scalar converts to best, were there a function for float and one for double.
std::integral_constant<int, sizeof(float)> real_size(float);
std::integral_constant<int, sizeof(double)> real_size(double);
template <class A, class = void>
inline constexpr int preferred_size =
    std::is_class_v<A> && std::is_convertible_v<A, half> ? sizeof(half) : 0;
template <> inline constexpr int preferred_size<half> = sizeof(half);
template <class A>
inline constexpr int preferred_size<A, decltype(void(detail::real_size(std::declval<A>())))> =
    decltype(detail::real_size(std::declval<A>()))::value;

/// Scalars convert to the widest real that any of them prefers, and to double if all are integers.
template <class... A> struct converting_rule {
  using given = typename widest<A...>::type;
  static constexpr int sizes = (0 | ... | preferred_size<A>);
  using type = std::conditional_t < lanes<given> != 0, given,
        std::conditional_t<sizes == sizeof(half), half,
                           std::conditional_t<sizes != 0 && sizes<8, float, double>>>;
  static constexpr bool holds = ((fits<type, A> && !std::is_same_v<A, long double>) && ...);
};

/// Scalars convert to float.
template <class... A> struct float_rule {
  using type = reshape_t<typename widest<A...>::type, float>;
  static constexpr bool holds = (fits<type, A> && ...);
};

/// The type, scalar or vector, on which a call works, if `Rule` allows the call.
template <class Rule> using call_t = std::enable_if_t<Rule::holds, typename Rule::type>;

template <auto Function> struct each_lane;
template <class R, class... P, R (*Function)(P...)> struct each_lane<Function> {
  template <class Result, class... A> static Result apply(const A &...args) {
    if constexpr (lanes<Result> == 0) {
      return static_cast<Result>(Function(static_cast<P>(args)...));
    } else {
      Result out{};
      for (int i = 0; i < lanes<Result>; ++i) {
        const R one = Function(detail::lane<P, lanes<Result>>(args, i)...);
        if constexpr (std::is_same_v<R, bool>)
          out[i] = static_cast<element_t<Result>>(one ? -1 : 0);
        else
          out[i] = one;
      }
      return out;
    }
  }
};

} // namespace sycl::detail

// NOLINTBEGIN(bugprone-macro-parentheses): `Work` is a type
/// Defines `name` over detail::scalar::function<Work>. `V` is the type that `rule` finds for the
/// call and `T` its element; `Work`, `condition` and `Result` may use both.
#define WHR_SYCL_BUILTIN_IN(Work, name, function, arguments, rule, condition, Result)              \
  template <class... A, detail::only_if<sizeof...(A) == (arguments)> = 0,                          \
            class V = detail::call_t<detail::rule<A...>>, class T = detail::element_t<V>,          \
            detail::only_if<(condition)> = 0>                                                      \
  Result name(A... args) {                                                                         \
    return detail::each_lane<&detail::scalar::function<Work>>::template apply<Result>(args...);    \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// For the many functions whose result for a half is the one for a float, rounded.
#define WHR_SYCL_BUILTIN(...) WHR_SYCL_BUILTIN_IN(detail::wide_t<T>, __VA_ARGS__)
