// sycl::marray: an array of numbers of any length, with arithmetic.
#pragma once

#include <sycl/detail/vector_operators.hpp>

namespace sycl {

template <class T, std::size_t N> class marray : public detail::lanewise::operand<marray<T, N>> {
  static_assert(N > 0, "an marray has at least one element");

  template <class A> static constexpr int part_size = detail::part_size<marray, A>;
  struct no_scalar {};

  T elements_[N];

public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using iterator = T *;
  using const_iterator = const T *;

  constexpr marray() : elements_{} {}

  template <std::size_t M = N, detail::only_if<M == 1> = 0>
  constexpr marray(const T &value) : elements_{value} {}
  template <std::size_t M = N, detail::only_if<(M > 1)> = 0>
  explicit constexpr marray(const T &value) : elements_{} {
    for (T &element : elements_) element = value;
  }
  template <class First, class Second, class... Parts,
            detail::only_if<(part_size<First> + part_size<Second> + (0 + ... + part_size<Parts>)) ==
                            N> = 0>
  constexpr marray(const First &first, const Second &second, const Parts &...parts) : elements_{} {
    detail::join_parts<marray>(elements_, first, second, parts...);
  }

  template <class A = T, detail::only_if<std::is_convertible_v<const A &, T>> = 0>
  constexpr marray &operator=(const A &value) {
    *this = detail::spread<marray>(value);
    return *this;
  }

  // No template, so that a standard conversion may follow it.
  constexpr operator std::conditional_t<N == 1, T, no_scalar>() const {
    if constexpr (N == 1)
      return elements_[0];
    else
      return {};
  }

  static constexpr std::size_t size() noexcept { return N; }

  constexpr reference operator[](std::size_t index) { return elements_[index]; }
  constexpr const_reference operator[](std::size_t index) const { return elements_[index]; }

  constexpr iterator begin() { return elements_; }
  constexpr const_iterator begin() const { return elements_; }
  constexpr iterator end() { return elements_ + N; }
  constexpr const_iterator end() const { return elements_ + N; }
};

template <class T, class... U,
          detail::only_if<detail::lanes<T> == 0 && (std::is_same_v<T, U> && ...)> = 0>
marray(T, U...) -> marray<T, sizeof...(U) + 1>;

} // namespace sycl
