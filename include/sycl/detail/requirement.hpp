// Binding an accessor to a command group.
#pragma once

#include <sycl/detail/buffer_window.hpp>
#include <sycl/handler.hpp>

#include <string>

namespace sycl::detail {

/// A copy between a buffer's replica on a device and memory that the user shares under a mutex. A
/// mutex is locked and unlocked by one thread, so this is a host task, with a queue of its own.
struct locked_copy {
  void operator()() const {
    struct own_queue {
      ~own_queue() { whr_queue_release(handle); }
      whr_queue *handle = nullptr;
    } own;
    whr_queue_desc desc = {sizeof desc, place.device, 0};
    check(whr_queue_create(place.context, &desc, &own.handle));
    std::lock_guard<std::mutex> lock(*mutex);
    check(whr_queue_copy(own.handle, destination, source, bytes, 0, nullptr, nullptr));
    check(whr_queue_wait(own.handle));
  }

  whr_queue_info place; ///< the buffer keeps its context alive
  std::mutex *mutex;
  void *destination;
  const void *source;
  size_t bytes;
};

// These are templates only so that a program without accessors does not compile them.

/// Keeps the user's memory current whenever the mutex is free: it is read before each command, and
/// written after each that may have changed the buffer.
template <class Handler>
void share_under_mutex(Handler &group, buffer_state &state, bool writes, void *on_device) {
  whr_queue *target = handler_access::queue(group);
  whr_queue_info place = describe(whr_queue_get_info, target);
  void *on_host = state.host_address();
  command_group before(target);
  before.require({state.handle, state.offset, state.bytes, WHR_ACCESS_OVERWRITE, false}, state);
  before.add_host_work(locked_copy{place, state.mutex, on_device, on_host, state.bytes});
  whr_event_release(before.submit());
  if (writes)
    handler_access::group(group).add_host_work(
        locked_copy{place, state.mutex, on_host, on_device, state.bytes});
}

template <class Handler> void check_alignment(Handler &group, const buffer_state &state) {
  whr_queue_info place = describe(whr_queue_get_info, handler_access::queue(group));
  size_t alignment =
      handles::wrap<device>(place.device).get_info<info::device::mem_base_addr_align>() / 8;
  if (alignment && state.offset % alignment)
    raise(errc::invalid, "accessor: the sub-buffer begins at byte " + std::to_string(state.offset) +
                             ", which is no multiple of the device's mem_base_addr_align of " +
                             std::to_string(alignment) + " bytes");
}

/// Adds the requirement of an accessor, which is for its whole buffer or sub-buffer, and gives the
/// address of its first element.
template <int N>
void *require(handler &group, const buffer_window<N> &window, size_t element_size, bool on_host) {
  buffer_state &state = window.state();
  if (state.offset && !on_host) check_alignment(group, state);
  state.meet(handler_access::queue(group));
  whr_access_mode mode = window.begin_access();
  if (mode != WHR_ACCESS_READ && state.writes_back())
    handler_access::group(group).note_write_back();
  whr_access access = on_host ? state.host_access(mode)
                              : whr_access{state.handle, state.offset, state.bytes, mode, false};
  void *start = state.from(handler_access::require(group, access, state));
  if (state.mutex && start && !on_host)
    share_under_mutex(group, state, mode != WHR_ACCESS_READ, start);
  return window.locate(start, element_size);
}

} // namespace sycl::detail
