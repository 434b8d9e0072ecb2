// The destinations that buffer::set_final_data takes.
#pragma once

#include <sycl/detail/buffer_state.hpp>

#include <cstring>

namespace sycl::detail {

template <class T, class Output> class final_data_in final : public final_data {
public:
  explicit final_data_in(Output output) : output_(std::move(output)) {}
  void write(const void *contents, size_t bytes) override {
    put(static_cast<const T *>(contents), bytes / sizeof(T), output_);
  }

private:
  template <class U> static void put(const T *from, size_t count, std::weak_ptr<U> &to) {
    if (auto alive = to.lock()) {
      auto *address = alive.get();
      put(from, count, address);
    }
  }
  template <class Iterator> static void put(const T *from, size_t count, Iterator &to) {
    // A pointer may be the buffer's own host memory.
    if constexpr (std::is_same_v<Iterator, T *> || std::is_same_v<Iterator, void *>) {
      if (to && count && to != from) std::memmove(static_cast<void *>(to), from, count * sizeof(T));
    } else {
      for (size_t i = 0; i < count; i++, ++to) *to = from[i];
    }
  }

  Output output_;
};

template <class T, class Output> final_data *new_final_data(Output output) {
  if constexpr (std::is_null_pointer_v<Output>)
    return nullptr;
  else
    return new final_data_in<T, Output>(std::move(output));
}

template <class T, class U> final_data *new_final_data(const std::shared_ptr<U> &output) {
  return new_final_data<T>(std::weak_ptr<U>(output));
}

} // namespace sycl::detail
