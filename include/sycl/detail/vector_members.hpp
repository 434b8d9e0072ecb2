// The members that a vector and its swizzles have in common.
#pragma once

#include <sycl/bit_cast.hpp>
#include <sycl/detail/vector_operators.hpp>
#include <sycl/half.hpp>
#include <sycl/multi_ptr.hpp>

#include <utility>

// clang-format off
/// Calls `X(name, index, condition)` for each name of an element; the condition is on the size `M`.
#define WHR_SYCL_ELEMENT_NAMES(X) \
  X(x, 0, M <= 4) X(y, 1, M <= 4) X(z, 2, M <= 4) X(w, 3, M <= 4) X(r, 0, M == 4) X(g, 1, M == 4) \
  X(b, 2, M == 4) X(a, 3, M == 4) X(s0, 0, true) X(s1, 1, true) X(s2, 2, true) X(s3, 3, true) \
  X(s4, 4, true) X(s5, 5, true) X(s6, 6, true) X(s7, 7, true) X(s8, 8, true) X(s9, 9, true) \
  X(sA, 10, true) X(sB, 11, true) X(sC, 12, true) X(sD, 13, true) X(sE, 14, true) X(sF, 15, true)
// clang-format on

namespace sycl {

struct elem {
#define WHR_SYCL_INDEX(name, index, condition) static constexpr int name = index;
  WHR_SYCL_ELEMENT_NAMES(WHR_SYCL_INDEX)
#undef WHR_SYCL_INDEX
};

namespace detail {

template <int N, int... Index>
inline constexpr bool is_swizzle_of =
    is_vector_size(sizeof...(Index)) && ((Index >= 0 && Index < N) && ...);

template <class T, class Accessor>
using if_accessor_of =
    only_if<std::is_convertible_v<decltype(std::declval<Accessor>().get_pointer()), T *>>;

/// `Derived` has `operator[]`, and `pick<Index...>()`, which gives a swizzle.
template <class Derived, class T, int N> class vector_members : public lanewise::operand<Derived> {
  friend Derived;
  vector_members() = default;

  struct no_scalar {};
  constexpr Derived &self() { return static_cast<Derived &>(*this); }
  constexpr const Derived &self() const { return static_cast<const Derived &>(*this); }

  template <int First, int Step, class Self, int... I>
  static constexpr auto every(Self &source, std::integer_sequence<int, I...>) {
    return source.template pick<(First + Step * I)...>();
  }

public:
  using element_type = T;
  using value_type = T;

  static constexpr std::size_t size() noexcept { return N; }
  static constexpr std::size_t byte_size() noexcept { return sizeof(T) * (N == 3 ? 4 : N); }
  WHR_SYCL_DEPRECATED("use size()") static constexpr std::size_t get_count() { return size(); }
  WHR_SYCL_DEPRECATED("use byte_size()") static constexpr std::size_t get_size() {
    return byte_size();
  }

  // No template, so that a standard conversion may follow it.
  constexpr operator std::conditional_t<N == 1, T, no_scalar>() const {
    if constexpr (N == 1)
      return self()[0];
    else
      return {};
  }
  template <class U, only_if<N == 1 && !std::is_same_v<U, T> && lanes<U> == 0> = 0,
            class = decltype(static_cast<U>(std::declval<T>()))>
  explicit constexpr operator U() const {
    return static_cast<U>(self()[0]);
  }

  template <class To, rounding_mode Mode = rounding_mode::automatic> vec<To, N> convert() const {
    vec<To, N> out{};
    for (int i = 0; i < N; ++i) out[i] = detail::convert_number<To, Mode, T>(self()[i]);
    return out;
  }

  template <class To> constexpr To as() const {
    static_assert(sizeof(To) == byte_size(), "as() keeps the size in bytes");
    return sycl::bit_cast<To, vec<T, N>>(self());
  }

  void store(std::size_t offset, T *to) const {
    for (int i = 0; i < N; ++i) (to + offset * N)[i] = self()[i];
  }
  template <access::address_space Space, access::decorated Decorated>
  void store(std::size_t offset, multi_ptr<T, Space, Decorated> to) const {
    store(offset, to.get_raw());
  }
  /// SYCL 1.2.1's form.
  template <class Accessor, class = if_accessor_of<T, Accessor>>
  void store(std::size_t offset, const Accessor &to) const {
    store(offset, to.get_pointer());
  }

// `member` is declared twice, since the constness of a vector decides that of what it hands out.
#define WHR_SYCL_BOTH(head, member, ...)                                                           \
  head constexpr decltype(auto) member() { return __VA_ARGS__; }                                   \
  head constexpr decltype(auto) member() const { return __VA_ARGS__; }
#define WHR_SYCL_SIZED(...) template <int M = N, only_if<(__VA_ARGS__)> = 0>
#define WHR_SYCL_ELEMENT(name, index, condition)                                                   \
  WHR_SYCL_BOTH(WHR_SYCL_SIZED(M > (index) && (condition)), name, self()[index])
#define WHR_SYCL_HALF(name, first, step)                                                           \
  WHR_SYCL_BOTH(WHR_SYCL_SIZED(M > 1), name,                                                       \
                every<first, step>(self(), std::make_integer_sequence<int, (M + 1) / 2>{}))
#define WHR_SYCL_INDEXED template <int... Index, only_if<is_swizzle_of<N, Index...>> = 0>

  WHR_SYCL_ELEMENT_NAMES(WHR_SYCL_ELEMENT)
  WHR_SYCL_HALF(lo, 0, 1)
  WHR_SYCL_HALF(hi, (M + 1) / 2, 1)
  WHR_SYCL_HALF(even, 0, 2)
  WHR_SYCL_HALF(odd, 1, 2)
  WHR_SYCL_BOTH(WHR_SYCL_INDEXED, swizzle, self().template pick<Index...>())

#ifdef SYCL_SIMPLE_SWIZZLES
// Each level declares the name that it is given and adds each letter in turn. The preprocessor
// does not recurse, hence a macro a level.
#define WHR_SYCL_NAME4(xyzw, rgba, ...)                                                            \
  WHR_SYCL_BOTH(WHR_SYCL_SIZED(M <= 4 && is_swizzle_of<M, __VA_ARGS__>), xyzw,                     \
                self().template pick<__VA_ARGS__>())                                               \
  WHR_SYCL_BOTH(WHR_SYCL_SIZED(M == 4), rgba, self().template pick<__VA_ARGS__>())
#define WHR_SYCL_NAME3(p, c, ...)                                                                  \
  WHR_SYCL_NAME4(p, c, __VA_ARGS__)                                                                \
  WHR_SYCL_NAME4(p##x, c##r, __VA_ARGS__, 0)                                                       \
  WHR_SYCL_NAME4(p##y, c##g, __VA_ARGS__, 1)                                                       \
  WHR_SYCL_NAME4(p##z, c##b, __VA_ARGS__, 2) WHR_SYCL_NAME4(p##w, c##a, __VA_ARGS__, 3)
#define WHR_SYCL_NAME2(p, c, ...)                                                                  \
  WHR_SYCL_NAME4(p, c, __VA_ARGS__)                                                                \
  WHR_SYCL_NAME3(p##x, c##r, __VA_ARGS__, 0)                                                       \
  WHR_SYCL_NAME3(p##y, c##g, __VA_ARGS__, 1)                                                       \
  WHR_SYCL_NAME3(p##z, c##b, __VA_ARGS__, 2) WHR_SYCL_NAME3(p##w, c##a, __VA_ARGS__, 3)
#define WHR_SYCL_NAME1(p, c, first)                                                                \
  WHR_SYCL_NAME2(p##x, c##r, first, 0)                                                             \
  WHR_SYCL_NAME2(p##y, c##g, first, 1)                                                             \
  WHR_SYCL_NAME2(p##z, c##b, first, 2) WHR_SYCL_NAME2(p##w, c##a, first, 3)
  WHR_SYCL_NAME1(x, r, 0)
  WHR_SYCL_NAME1(y, g, 1)
  WHR_SYCL_NAME1(z, b, 2)
  WHR_SYCL_NAME1(w, a, 3)
#undef WHR_SYCL_NAME1
#undef WHR_SYCL_NAME2
#undef WHR_SYCL_NAME3
#undef WHR_SYCL_NAME4
#endif

#undef WHR_SYCL_INDEXED
#undef WHR_SYCL_HALF
#undef WHR_SYCL_ELEMENT
#undef WHR_SYCL_SIZED
#undef WHR_SYCL_BOTH
};

} // namespace detail
} // namespace sycl

#undef WHR_SYCL_ELEMENT_NAMES
