// sycl::vec: a short vector with one layout on the host and on every device.
#pragma once

#include <sycl/detail/swizzle.hpp>

namespace sycl {

template <class T, int N> class vec : public detail::vector_members<vec<T, N>, T, N> {
  static_assert(detail::is_vector_size(N), "a vec has 1, 2, 3, 4, 8 or 16 elements");
  static_assert(
      (detail::is_number<T> || std::is_same_v<T, std::byte>) &&
          std::is_same_v<T, std::remove_cv_t<T>>,
      "a vec holds bool, integers, reals of up to 64 bits or std::byte, without const or volatile");

  static constexpr std::size_t stored = N == 3 ? 4 : N;
  alignas(sizeof(T) * stored < 64 ? sizeof(T) * stored : 64) T elements_[stored];

  template <int... Index> constexpr auto pick() {
    return detail::swizzle_view<T, Index...>(elements_);
  }
  template <int... Index> constexpr auto pick() const {
    return detail::swizzle_view<const T, Index...>(elements_);
  }
  friend detail::vector_members<vec, T, N>;

public:
  vec() = default;

  template <int M = N, detail::only_if<M == 1> = 0>
  constexpr vec(const T &value) : elements_{value} {}
  template <int M = N, detail::only_if<(M > 1)> = 0>
  explicit constexpr vec(const T &value) : elements_{} {
    for (int i = 0; i < N; ++i) elements_[i] = value;
  }
  template <class First, class... Parts,
            detail::only_if<sizeof...(Parts) != 0 && (detail::part_size<vec, First> + ... +
                                                      detail::part_size<vec, Parts>) == N> = 0>
  constexpr vec(const First &first, const Parts &...parts) : elements_{} {
    detail::join_parts<vec>(elements_, first, parts...);
  }

  template <class A = T, detail::only_if<std::is_convertible_v<const A &, T>> = 0>
  constexpr vec &operator=(const A &value) {
    *this = detail::spread<vec>(value);
    return *this;
  }

  constexpr T &operator[](int index) { return elements_[index]; }
  constexpr const T &operator[](int index) const { return elements_[index]; }

  void load(std::size_t offset, const T *from) {
    for (int i = 0; i < N; ++i) elements_[i] = (from + offset * N)[i];
  }
  template <access::address_space Space, access::decorated Decorated, class U,
            detail::only_if<std::is_same_v<const U, const T>> = 0>
  void load(std::size_t offset, multi_ptr<U, Space, Decorated> from) {
    load(offset, from.get_raw());
  }
  /// SYCL 1.2.1's form.
  template <class Accessor, class = detail::if_accessor_of<const T, Accessor>>
  void load(std::size_t offset, const Accessor &from) {
    load(offset, from.get_pointer());
  }
};

template <class T, class... U,
          detail::only_if<detail::lanes<T> == 0 && (std::is_same_v<T, U> && ...)> = 0>
vec(T, U...) -> vec<T, sizeof...(U) + 1>;
template <class T, int... Position>
vec(const detail::swizzle_view<T, Position...> &)
    -> vec<std::remove_const_t<T>, sizeof...(Position)>;

} // namespace sycl
