// A view of chosen elements of a vector.
#pragma once

#include <sycl/detail/vector_members.hpp>

namespace sycl::detail {

/// Lane `i` is the vector's element `Position[i]`. `Element` is const if the vector is.
template <class Element, int... Position>
class swizzle_view : public vector_members<swizzle_view<Element, Position...>,
                                           std::remove_const_t<Element>, sizeof...(Position)> {
  using T = std::remove_const_t<Element>;
  static constexpr int count = sizeof...(Position);
  using vector = vec<T, count>;

  // A sum of bits equals their union only if no bit comes twice.
  static constexpr bool writable =
      !std::is_const_v<Element> && (0 + ... + (1 << Position)) == (0 | ... | (1 << Position));
  struct not_writable;

  /// Four bits a lane: unlike a table, that needs no memory on a device. The missing fourth lane of
  /// three repeats the last.
  static constexpr int position(int index) {
    std::uint64_t packed = 0;
    int shift = 0;
    ((packed |= std::uint64_t{Position} << shift, shift += 4), ...);
    return static_cast<int>(packed >> (4 * (index < count ? index : count - 1)) & 15);
  }

  template <int... Index> constexpr auto pick() const {
    return swizzle_view<Element, position(Index)...>(elements_);
  }

  explicit constexpr swizzle_view(Element *elements) : elements_(elements) {}

  Element *const elements_;

  template <class, int> friend class sycl::vec;
  template <class, int...> friend class swizzle_view;
  template <class, class, int> friend class vector_members;

public:
  swizzle_view(const swizzle_view &) = delete;

  constexpr Element &operator[](int index) const { return elements_[position(index)]; }
  constexpr operator vector() const { return vector(elements_[Position]...); }

  /// The source is read whole before any write, since it may be a view of the same vector.
  template <class A = vector,
            only_if<writable && std::is_same_v<common_vector_t<vector, A>, vector>> = 0>
  constexpr const swizzle_view &operator=(const A &source) const {
    const vector values = detail::spread<vector>(source);
    for (int i = 0; i < count; ++i) (*this)[i] = values[i];
    return *this;
  }
  // A view that cannot be written gets the implicit copy assignment, which is deleted.
  constexpr const swizzle_view &
  operator=(const std::conditional_t<writable, swizzle_view, not_writable> &source) const {
    return operator= <vector>(source);
  }

  template <bool Writable = writable, only_if<Writable> = 0>
  void load(std::size_t offset, const T *from) const {
    vector values;
    values.load(offset, from);
    *this = values;
  }
  template <access::address_space Space, access::decorated Decorated, class U,
            only_if<writable && std::is_same_v<const U, const T>> = 0>
  void load(std::size_t offset, multi_ptr<U, Space, Decorated> from) const {
    load(offset, from.get_raw());
  }
};

} // namespace sycl::detail
