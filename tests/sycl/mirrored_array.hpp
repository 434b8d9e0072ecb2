// Memory that a test's kernels and its assertions can both reach, on a device with no shared memory
// too. `get` hands it to the device, and the next subscript takes it back.
#pragma once

#include <sycl/sycl.hpp>

template <class T> class mirrored_array {
public:
  mirrored_array(const sycl::queue &queue, size_t count, const T &value = T())
      : queue_(queue), host_(count, value), device_(sycl::malloc_device<T>(count, queue)) {}
  mirrored_array(const mirrored_array &) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): a failed free should end the test
  ~mirrored_array() { sycl::free(device_, queue_); }

  T *get() const {
    if (!std::exchange(on_device_, true)) copy(device_, host_.data());
    return device_;
  }
  T &operator[](size_t index) const {
    if (std::exchange(on_device_, false)) copy(host_.data(), device_);
    return host_[index];
  }
  T *operator->() const { return &(*this)[0]; }

private:
  // On a queue of its own, since `get` may be called inside a command group.
  void copy(T *to, const T *from) const {
    sycl::queue(queue_.get_context(), queue_.get_device())
        .memcpy(to, from, host_.size() * sizeof(T))
        .wait();
  }

  sycl::queue queue_;
  mutable std::vector<T> host_;
  T *device_;
  mutable bool on_device_ = false;
};
