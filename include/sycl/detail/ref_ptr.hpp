// Shared ownership for the header's own classes. Each std::shared_ptr type that a header names
// costs every program about as much compile time as a small kernel.
#pragma once

#include <utility>

namespace sycl::detail {

/// The base of what is shared. It begins with one owner.
class counted {
public:
  counted() = default;
  counted(const counted &) = delete;
  virtual ~counted() = default;

  void retain() noexcept { __atomic_add_fetch(&owners_, 1, __ATOMIC_RELAXED); }
  [[gnu::noinline]] void release() noexcept {
    if (__atomic_sub_fetch(&owners_, 1, __ATOMIC_ACQ_REL) == 0) delete this;
  }

private:
  long owners_ = 1;
};

/// `T` derives from `counted`, and need be complete only where it is reached.
template <class T> class ref_ptr {
public:
  ref_ptr() = default;
  /// Takes over one ownership.
  explicit ref_ptr(T *object) noexcept : object_(object) {}
  ref_ptr(const ref_ptr &other) noexcept : object_(other.object_) {
    if (object_) object_->retain();
  }
  ref_ptr(ref_ptr &&other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  ref_ptr &operator=(ref_ptr other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~ref_ptr() {
    if (object_) object_->release();
  }

  T *get() const noexcept { return static_cast<T *>(object_); }
  T *operator->() const noexcept { return get(); }
  explicit operator bool() const noexcept { return object_ != nullptr; }

private:
  counted *object_ = nullptr;
};

} // namespace sycl::detail
