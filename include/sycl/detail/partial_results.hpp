// Where a work-item keeps what it has been given of a reduction.
#pragma once

#include <sycl/detail/device.hpp>
#include <sycl/functional.hpp>

#include <type_traits>

namespace sycl::detail {

/// The combination of some of a reduction's values, maybe of none.
template <class T, bool HasIdentity> struct partial_result {
  T value;

  template <class Op> void add(Op &op, const T &more) { value = op(value, more); }
  template <class Op> void merge(Op &op, const partial_result &other) { add(op, other.value); }
};

template <class T> struct partial_result<T, false> {
  union {
    char nothing; // T need not have a default constructor
    T value;
  };
  bool has_value = false;

  partial_result() : nothing() {}

  template <class Op> void add(Op &op, const T &more) {
    if (has_value)
      value = op(value, more);
    else
      value = more;
    has_value = true;
  }
  template <class Op> void merge(Op &op, const partial_result &other) {
    if (other.has_value) add(op, other.value);
  }
};

/// One for each element of a span.
template <class Partial, size_t Extent> struct partial_array {
  struct element {
    Partial *partial;
    template <class Op, class T> void add(Op &op, const T &more) { partial->add(op, more); }
  };

  union {
    Partial items[Extent ? Extent : 1];
  };

  explicit partial_array(const Partial &empty) {
    for (Partial &item : items) item = empty;
  }

  element at(size_t index) { return {items + index}; }

  template <class Op> void merge(Op &op, const partial_array &other) {
    for (size_t i = 0; i < Extent; i++) items[i].merge(op, other.items[i]);
  }
};

/// A copy of a longer span for each work-item would take more time and memory than atomics do.
template <class T, size_t Extent>
inline constexpr bool reduces_in_place = Extent > 1024 / sizeof(T) &&
                                         (sizeof(T) == 4 || sizeof(T) == 8) &&
                                         alignof(T) >= sizeof(T);

/// Keeps nothing: each value goes straight to the span's element.
template <class T> struct in_place_result {
  T *address;

  in_place_result at(size_t index) const { return {address + index}; }

  template <class Op> void add(Op &op, const T &more) {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr auto order = memory_order::relaxed;
    constexpr auto scope = memory_scope::device;
    atomic_word<word, access::address_space::global_space> target{
        reinterpret_cast<word *>(address)};
    if constexpr (std::is_integral_v<T> && operation_on<Op, T> == operation::plus) {
      target.template update<atomic_op::add>(static_cast<word>(more), order, scope);
    } else {
      if constexpr (std::is_floating_point_v<T> && operation_on<Op, T> == operation::plus) {
        if (T operand = more; target.add_real(operand, order, scope)) return;
      }
      word expected, found = target.load(order, scope);
      do {
        expected = found;
        T next = op(__builtin_bit_cast(T, expected), more);
        found =
            target.compare_exchange(expected, __builtin_bit_cast(word, next), order, order, scope);
      } while (found != expected);
    }
  }
  template <class Op> void merge(Op &, const in_place_result &) {}
};

} // namespace sycl::detail
