// Memory that a test's kernels and its assertions can both reach.
#pragma once

#include <sycl/sycl.hpp>

template <class T> class shared_array {
public:
  shared_array(const sycl::queue &queue, size_t count, const T &value = T())
      : queue_(queue), items_(sycl::malloc_shared<T>(count, queue)) {
    std::uninitialized_fill_n(items_, count, value);
  }
  shared_array(const shared_array &) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): a failed free should end the test
  ~shared_array() { sycl::free(items_, queue_); }

  T *get() const { return items_; }
  T *operator->() const { return items_; }
  T &operator[](size_t index) const { return items_[index]; }

private:
  sycl::queue queue_;
  T *items_;
};
