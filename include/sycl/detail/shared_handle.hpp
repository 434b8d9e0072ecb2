// One reference to a handle of the C API.
#pragma once

#include <utility>

namespace sycl::detail {

template <class Handle, void (*Retain)(Handle *), void (*Release)(Handle *)> class shared_handle {
public:
  shared_handle() = default;
  /// Takes over a reference.
  explicit shared_handle(Handle *handle) noexcept : handle_(handle) {}
  shared_handle(const shared_handle &other) noexcept : handle_(other.handle_) { Retain(handle_); }
  shared_handle(shared_handle &&other) noexcept : handle_(other.handle_) {
    other.handle_ = nullptr;
  }
  shared_handle &operator=(shared_handle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~shared_handle() { Release(handle_); }

  Handle *get() const noexcept { return handle_; }
  /// For an out-parameter, while it is empty.
  Handle **out() noexcept { return &handle_; }

private:
  Handle *handle_ = nullptr;
};

} // namespace sycl::detail
