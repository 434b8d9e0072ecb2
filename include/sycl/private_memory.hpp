// A variable of a hierarchical kernel's group scope, of which each work-item has its own.
#pragma once

#include <sycl/detail/scopes.hpp>

#include <new>

namespace sycl {

template <class T, int Dimensions = 1> class private_memory {
  struct cell {
    T value;
  };

public:
  private_memory(const group<Dimensions> &) {
    if constexpr (!std::is_trivially_default_constructible_v<cell>)
      detail::on_each_item([this] { ::new (storage_.address()) cell; });
  }
  private_memory(const private_memory &other) {
    detail::on_each_item([&] { ::new (storage_.address()) cell(other.own()); });
  }
  private_memory &operator=(const private_memory &other) {
    if (this != &other) detail::on_each_item([&] { own() = other.own(); });
    return *this;
  }
  ~private_memory() {
    if constexpr (!std::is_trivially_destructible_v<cell>)
      detail::on_each_item([this] { own().~cell(); });
  }

  T &operator()(const h_item<Dimensions> &) { return own().value; }

private:
  cell &own() const { return *static_cast<cell *>(storage_.address()); }

  detail::item_storage<cell> storage_;
};

} // namespace sycl
