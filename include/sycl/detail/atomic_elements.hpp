// Accessors with access_mode::atomic, whose subscripts give SYCL 1.2.1's atomics.
#pragma once

#include <sycl/atomic.hpp>
#include <sycl/detail/elements.hpp>

namespace sycl::detail {

template <access::address_space Space, class V> atomic<V, Space> atomically(V &element) {
  return multi_ptr<V, Space>(&element);
}

template <access::address_space Space, class Slice> struct atomic_slice;

template <access::address_space Space, class V, int D>
atomic_slice<Space, slice<V, D>> atomically(slice<V, D> &&rest) {
  return {rest};
}

template <access::address_space Space, class Slice> struct atomic_slice {
  Slice rest;
  auto operator[](size_t index) const { return detail::atomically<Space>(rest[index]); }
};

template <class Plain, int D, access::address_space Space> class atomic_elements : public Plain {
  using element = atomic<typename Plain::value_type, Space>;

public:
  using Plain::Plain;

  operator std::conditional_t<D == 0, element, absent<4>>() const {
    return detail::atomically<Space>(*this->data());
  }
  element operator[](id_arg<D> index) const {
    return detail::atomically<Space>(Plain::operator[](index));
  }
  template <class Index> auto operator[](const Index &index) const {
    return detail::atomically<Space>(Plain::operator[](index));
  }
};

template <class Plain, int D, access_mode Mode, access::address_space Space>
using in_mode =
    std::conditional_t<Mode == access_mode::atomic, atomic_elements<Plain, D, Space>, Plain>;

} // namespace sycl::detail
