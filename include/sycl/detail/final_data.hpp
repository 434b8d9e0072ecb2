// The destinations that buffer::set_final_data takes.
#pragma once

#include <sycl/detail/buffer_state.hpp>

#include <memory>

namespace sycl::detail {

template <class T, class Output> class final_data_in final : public final_data {
public:
  explicit final_data_in(Output output) : output_(std::move(output)) {}
  void write(const buffer_state &source) override { put(source, output_); }

private:
  template <class U> static void put(const buffer_state &source, std::weak_ptr<U> &to) {
    if (auto alive = to.lock()) {
      auto *address = alive.get();
      put(source, address);
    }
  }
  template <class Iterator> static void put(const buffer_state &source, Iterator &to) {
    if constexpr (std::is_pointer_v<Iterator>)
      if (!to) return;
    if constexpr (std::is_same_v<Iterator, T *> || std::is_same_v<Iterator, void *>) {
      source.read(to);
    } else {
      struct alignas(T) slot {
        unsigned char bytes[sizeof(T)];
      };
      size_t count = source.bytes / sizeof(T);
      std::unique_ptr<slot[]> staged(new slot[count]);
      source.read(staged.get());
      for (size_t i = 0; i < count; i++, ++to) *to = reinterpret_cast<const T &>(staged[i]);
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
