// Shared ownership for the header's own classes. Each std::shared_ptr type that a header names
// costs every program about as much compile time as a small kernel.
#pragma once

#include <utility>

namespace sycl::detail {

/// A count of owners, which begins with one.
class tally {
public:
  tally() = default;
  tally(const tally &) = delete;

  void retain() noexcept { __atomic_add_fetch(&owners_, 1, __ATOMIC_RELAXED); }

protected:
  /// True if that was the last.
  bool drop() noexcept { return __atomic_sub_fetch(&owners_, 1, __ATOMIC_ACQ_REL) == 0; }

private:
  long owners_ = 1;
};

/// The base of what is shared among owners that do not know its type.
class counted : public tally {
public:
  virtual ~counted() = default;

  [[gnu::noinline]] void release() noexcept {
    if (drop()) delete this;
  }
};

/// The base of what may outlive the library that made it. It has no vtable, so its last owner
/// destroys it with code of that owner's own.
template <class T> class self_counted : public tally {
public:
  [[gnu::noinline]] void release() noexcept {
    if (drop()) delete static_cast<T *>(this);
  }

private:
  friend T;
  self_counted() = default;
};

/// `T` derives from one of those two.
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

  T *get() const noexcept { return object_; }
  T *operator->() const noexcept { return get(); }
  explicit operator bool() const noexcept { return object_ != nullptr; }

private:
  T *object_ = nullptr;
};

} // namespace sycl::detail
