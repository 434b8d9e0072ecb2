// What a host task may ask of the driver.
#pragma once

#include <sycl/backend_traits.hpp>
#include <sycl/detail/command_group.hpp>

#include <vector>

namespace sycl {
namespace detail {

/// A buffer of a command group, on its device. The buffer's state may be gone when the task runs.
struct lent_buffer {
  std::uintptr_t state;
  void *address;
  std::size_t size;
  bool writes;
};

template <class Function, class Handle> struct interop_task;

} // namespace detail

class interop_handle {
public:
  interop_handle() = delete;

  backend get_backend() const noexcept { return detail::backend_of(place().device); }

  template <backend Backend = backend::opencl>
  backend_return_t<Backend, queue> get_native_queue() const {
    return get<Backend, queue>(whr_queue_get_native, queue_, 0u);
  }
  template <backend Backend = backend::opencl>
  backend_return_t<Backend, device> get_native_device() const {
    return get<Backend, device>(whr_device_get_native, place().device, 0u);
  }
  template <backend Backend = backend::opencl>
  backend_return_t<Backend, context> get_native_context() const {
    return get<Backend, context>(whr_context_get_native, place().context, 0u);
  }

  /// It is for the whole of the accessor's buffer or sub-buffer.
  template <backend Backend = backend::opencl, class T, int D, access_mode Mode, target Target,
            access::placeholder Placeholder>
  backend_return_t<Backend, buffer<T>>
  get_native_mem(const accessor<T, D, Mode, Target, Placeholder> &source) const {
    static_assert(Target == target::device || Target == target::constant_buffer,
                  "get_native_mem takes an accessor with target::device");
    detail::accessor_head head;
    std::memcpy(static_cast<void *>(&head), static_cast<const void *>(&source), sizeof head);
    detail::lent_buffer found = {};
    for (const detail::lent_buffer *each = buffers_; each != buffers_ + buffer_count_; each++)
      if (each->state == head.state_ && !found.writes) found = *each;
    if (!found.state)
      detail::raise(errc::invalid,
                    "get_native_mem: the accessor is not one of the command group's");
    return get<Backend, buffer<T>>(whr_queue_get_native_memory, queue_, found.address, found.size,
                                   found.writes);
  }

private:
  template <class, class> friend struct detail::interop_task;

  interop_handle(whr_queue *target, const detail::lent_buffer *buffers, std::size_t count)
      : queue_(target), buffers_(buffers), buffer_count_(count) {}

  whr_queue_info place() const noexcept { return detail::describe(whr_queue_get_info, queue_); }

  template <backend Backend, class T, class... Args>
  backend_return_t<Backend, T> get(Args... args) const {
    detail::expect_backend<Backend>(get_backend());
    return detail::native_of<backend_return_t<Backend, T>>(args...);
  }

  whr_queue *queue_;
  const detail::lent_buffer *buffers_;
  std::size_t buffer_count_;
};

namespace detail {

/// A host task that takes a handle. Its accessors stay on the device.
template <class Function, class Handle = interop_handle> struct interop_task {
  template <class From> static void add(command_group &group, From &&from) {
    group.add_host_task<interop_task>(interop_task{std::forward<From>(from), group.queue, {}},
                                      lend);
  }

  static void lend(void *task, const whr_access &access, const counted *state) {
    auto &self = *static_cast<interop_task *>(task);
    void *start = nullptr;
    check(whr_buffer_get_address(access.buffer, self.queue, &start));
    self.buffers.push_back({reinterpret_cast<std::uintptr_t>(state),
                            start ? static_cast<char *>(start) + access.offset : nullptr,
                            access.size, access.mode != WHR_ACCESS_READ});
  }

  void operator()() {
    Handle handle(queue, buffers.data(), buffers.size());
    function(handle);
  }

  Function function;
  whr_queue *queue; ///< a host task keeps its queue alive
  std::vector<lent_buffer> buffers;
};

} // namespace detail
} // namespace sycl
