// C++20's span, for C++17 too. It is one class under both, so that mixed programs link.
#pragma once

#include <sycl/detail/config.hpp>

#include <array>
#include <cstddef>
#include <iterator>
#include <type_traits>

namespace sycl {

inline constexpr std::size_t dynamic_extent = static_cast<std::size_t>(-1);

template <class T, std::size_t Extent = dynamic_extent> class span;

namespace detail {

template <class Container>
using element_of = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

/// The size that a container's type fixes, if it does.
template <class Container> inline constexpr std::size_t extent_of = dynamic_extent;
template <class T, std::size_t N> inline constexpr std::size_t extent_of<T[N]> = N;
template <class T, std::size_t N> inline constexpr std::size_t extent_of<std::array<T, N>> = N;
template <class T, std::size_t N> inline constexpr std::size_t extent_of<span<T, N>> = N;
template <class Container>
inline constexpr std::size_t static_size =
    extent_of<std::remove_cv_t<std::remove_reference_t<Container>>>;

template <class T> inline constexpr bool is_span = false;
template <class T, std::size_t N> inline constexpr bool is_span<span<T, N>> = true;

template <class Iterator>
using pointee_of =
    std::enable_if_t<std::is_base_of_v<std::random_access_iterator_tag,
                                       typename std::iterator_traits<Iterator>::iterator_category>,
                     std::remove_reference_t<decltype(*std::declval<Iterator &>())>>;

/// Does not dereference, since the iterator may be an end.
template <class Iterator> constexpr auto *address_of(Iterator position) {
  if constexpr (std::is_pointer_v<Iterator>)
    return position;
  else
    return position.operator->();
}

} // namespace detail

template <class T, std::size_t Extent> class span {
  static constexpr bool is_dynamic = Extent == dynamic_extent;

  template <class U> static constexpr bool holds = std::is_convertible_v<U (*)[], T (*)[]>;
  template <class Container, class Element = detail::element_of<Container>,
            class = decltype(std::size(std::declval<Container &>()))>
  using if_viewable =
      std::enable_if_t<holds<Element> &&
                           (std::is_lvalue_reference_v<Container> || std::is_const_v<T> ||
                            detail::is_span<std::remove_cv_t<Container>>),
                       int>;

public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using pointer = T *;
  using const_pointer = const T *;
  using reference = T &;
  using const_reference = const T &;
  using iterator = T *;
  using reverse_iterator = std::reverse_iterator<iterator>;

  static constexpr size_type extent = Extent;

  template <bool Empty = is_dynamic || Extent == 0, std::enable_if_t<Empty, int> = 0>
  constexpr span() noexcept {}

  // A conversion that takes the size on trust is explicit.
#define WHR_SYCL_SPAN_CONSTRUCTORS(specifier, dynamic, sizes_suit)                                 \
  template <class It, std::enable_if_t<holds<detail::pointee_of<It>> && (dynamic), int> = 0>       \
  constexpr specifier span(It from, size_type count)                                               \
      : data_(detail::address_of(from)), size_(count) {}                                           \
  template <class It, class End,                                                                   \
            std::enable_if_t<holds<detail::pointee_of<It>> && (dynamic) &&                         \
                                 !std::is_convertible_v<End, size_type>,                           \
                             int> = 0>                                                             \
  constexpr specifier span(It from, End to) : span(from, static_cast<size_type>(to - from)) {}     \
  template <class Container, if_viewable<Container> = 0,                                           \
            size_type N = detail::static_size<Container>, std::enable_if_t<(sizes_suit), int> = 0> \
  constexpr specifier span(Container &&source)                                                     \
      : data_(std::data(source)), size_(std::size(source)) {}
  // NOLINTBEGIN(bugprone-forwarding-reference-overload): copying a span that way is the same
  WHR_SYCL_SPAN_CONSTRUCTORS(, is_dynamic, is_dynamic || N == Extent)
  WHR_SYCL_SPAN_CONSTRUCTORS(explicit, !is_dynamic, !is_dynamic && N == dynamic_extent)
  // NOLINTEND(bugprone-forwarding-reference-overload)
#undef WHR_SYCL_SPAN_CONSTRUCTORS

  constexpr pointer data() const noexcept { return data_; }
  constexpr size_type size() const noexcept { return is_dynamic ? size_ : Extent; }
  constexpr size_type size_bytes() const noexcept { return size() * sizeof(T); }
  [[nodiscard]] constexpr bool empty() const noexcept { return size() == 0; }

  constexpr reference operator[](size_type index) const { return data_[index]; }
  constexpr reference front() const { return data_[0]; }
  constexpr reference back() const { return data_[size() - 1]; }

  constexpr iterator begin() const noexcept { return data_; }
  constexpr iterator end() const noexcept { return data_ + size(); }
  constexpr reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  constexpr reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }

  constexpr span<T> first(size_type count) const { return {data_, count}; }
  constexpr span<T> last(size_type count) const { return {end() - count, count}; }
  constexpr span<T> subspan(size_type offset, size_type count = dynamic_extent) const {
    return {data_ + offset, count == dynamic_extent ? size() - offset : count};
  }

  template <size_type Count> constexpr span<T, Count> first() const { return subspan<0, Count>(); }
  template <size_type Count> constexpr span<T, Count> last() const {
    static_assert(Count <= Extent, "the span is too short");
    return span<T, Count>(last(Count));
  }
  template <size_type Offset, size_type Count = dynamic_extent> constexpr auto subspan() const {
    static_assert(Offset <= Extent && (Count == dynamic_extent || Count <= Extent - Offset),
                  "the span is too short");
    constexpr size_type size = Count != dynamic_extent || is_dynamic ? Count : Extent - Offset;
    return span<T, size>(subspan(Offset, Count));
  }

private:
  pointer data_ = nullptr;
  size_type size_ = 0;
};

template <class It, class EndOrSize> span(It, EndOrSize) -> span<detail::pointee_of<It>>;
template <class Container>
span(Container &&) -> span<detail::element_of<Container>, detail::static_size<Container>>;

namespace detail {

template <class Byte, class T, std::size_t N> auto bytes_of(span<T, N> source) noexcept {
  return span<Byte, N == dynamic_extent ? N : N * sizeof(T)>(
      reinterpret_cast<Byte *>(source.data()), source.size_bytes());
}

} // namespace detail

template <class T, std::size_t N> auto as_bytes(span<T, N> source) noexcept {
  return detail::bytes_of<const std::byte>(source);
}
template <class T, std::size_t N, std::enable_if_t<!std::is_const_v<T>, int> = 0>
auto as_writable_bytes(span<T, N> source) noexcept {
  return detail::bytes_of<std::byte>(source);
}

} // namespace sycl
