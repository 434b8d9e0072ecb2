// A kernel that is given straight to a queue. It has no accessor, bundle or host work, and so needs
// no command group.
#pragma once

#include <sycl/detail/special_launch.hpp>

namespace sycl::detail {

/// It stands in for a `command_group`, and submits the launch as it is added.
struct lone_launch {
  explicit lone_launch(whr_queue *target) noexcept : queue(target) {}

  static void begin_action() noexcept {}
  static std::size_t local_size() noexcept { return 0; }

  [[gnu::always_inline]] void add_launch(whr_kernel *kernel, const void *body,
                                         std::size_t body_size, const whr_range &range,
                                         std::size_t local_size) {
    if (captures_placeholder(body, body_size)) refuse_placeholder();
    const whr_arg args[] = {whr_arg_value(body, body_size), whr_arg_local(local_size)};
    const whr_launch launch = {sizeof launch, kernel, range, local_size ? 2u : 1u, args};
    whr_event *made;
    if (whr_status status = whr_queue_launch(queue, &launch, dep_count, deps, &made))
      refuse_launch(status);
    done = made;
  }

  whr_queue *const queue;
  std::size_t dep_count = 0;
  whr_event *const *deps = nullptr;
  whr_event *done = nullptr; ///< the caller takes it over
};

inline void add_special_launch(lone_launch &lone, whr_kernel *kernel, const void *body,
                               size_t body_size, const whr_range &space, size_t local_size,
                               bool padded) {
  command_group group(lone.queue);
  for (std::size_t i = 0; i < lone.dep_count; i++) group.dependencies.add(lone.deps[i]);
  add_special_launch(group, kernel, body, body_size, space, local_size, padded);
  lone.done = group.submit();
}

} // namespace sycl::detail
