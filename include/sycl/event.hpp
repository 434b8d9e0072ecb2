// Events.
#pragma once

#include <sycl/detail/async_errors.hpp>

#include <cstdint>
#include <vector>

namespace sycl {

namespace info {
enum class event_command_status { submitted, running, complete };
}

namespace detail {

/// The events that a command was told to follow, retained. One alone needs no allocation. They are
/// bare handles without lists of their own, or the last event of a chain would keep it all alive.
class wait_list {
public:
  wait_list() = default;
  wait_list(const wait_list &other) : wait_list() {
    if (!other.size_) at_ = other.at_;
    for (whr_event *each : other) add(each);
  }
  wait_list(wait_list &&other) noexcept : size_(std::exchange(other.size_, 0)), at_(other.at_) {}
  wait_list &operator=(wait_list other) noexcept {
    std::swap(size_, other.size_);
    std::swap(at_, other.at_);
    return *this;
  }
  ~wait_list() {
    if (size_) release(size_, at_);
  }

  std::size_t size() const noexcept { return size_; }
  whr_event *const *begin() const noexcept { return size_ > 1 ? at_.many : &at_.one; }
  whr_event *const *end() const noexcept { return begin() + size_; }

  /// An empty list has room for a number.
  std::uintptr_t mark() const noexcept { return reinterpret_cast<std::uintptr_t>(at_.one); }
  void set_mark(std::uintptr_t number) noexcept { at_.one = reinterpret_cast<whr_event *>(number); }

  void add(whr_event *handle) {
    if (!size_) {
      at_.one = handle;
    } else {
      if (!(size_ & (size_ - 1))) grow();
      at_.many[size_] = handle;
    }
    size_++;
    whr_event_retain(handle);
  }

private:
  union storage {
    whr_event *one;
    whr_event **many; ///< has room up to the next power of two
  };

  [[gnu::noinline]] void grow() {
    auto **larger = new whr_event *[2 * size_];
    for (std::size_t i = 0; i < size_; i++) larger[i] = begin()[i];
    if (size_ > 1) delete[] at_.many;
    at_.many = larger;
  }

  [[gnu::noinline]] static void release(std::size_t size, storage at) noexcept {
    if (size == 1) return whr_event_release(at.one);
    for (std::size_t i = 0; i < size; i++) whr_event_release(at.many[i]);
    delete[] at.many;
  }

  std::size_t size_ = 0;
  storage at_{};
};

} // namespace detail

class event {
public:
  event() noexcept : event(detail::handles(), nullptr) {
    static std::uintptr_t last;
    follows_.set_mark(__atomic_add_fetch(&last, 2, __ATOMIC_RELAXED) | 1);
  }
  event(const event &other) : handle_(other.handle_), follows_(other.follows_) {
    whr_event_retain(handle_);
  }
  event(event &&other) noexcept
      : handle_(std::exchange(other.handle_, nullptr)), follows_(std::move(other.follows_)) {}
  event &operator=(event other) noexcept {
    std::swap(handle_, other.handle_);
    follows_ = std::move(other.follows_);
    return *this;
  }
  ~event() {
    if (handle_) whr_event_release(handle_);
  }

  WHR_SYCL_MEMBERS_EQUAL_BY(event, identity)

  backend get_backend() const noexcept {
    if (handle_)
      return detail::backend_of(detail::describe(whr_queue_get_info, queue_of(handle_)).device);
    whr_device *best = nullptr;
    whr_device_select(nullptr, &best);
    return detail::backend_of(best);
  }
  WHR_SYCL_DEPRECATED("there is no host device") bool is_host() const { return false; }

  template <class Event = event> std::vector<Event> get_wait_list() const {
    std::vector<Event> events(follows_.size());
    for (std::size_t i = 0; i < events.size(); i++)
      whr_event_retain(events[i].handle_ = follows_.begin()[i]);
    return events;
  }

  void wait() const {
    if (whr_status status = handle_ ? whr_event_wait(handle_) : WHR_OK) keep_failure(status);
  }
  static void wait(const std::vector<event> &events) {
    for (const event &each : events) each.wait();
  }

  void wait_and_throw() const {
    wait();
    for (whr_event *each : follows_) report_errors(each);
    if (handle_) report_errors(handle_);
  }
  static void wait_and_throw(const std::vector<event> &events) {
    wait(events);
    for (const event &each : events) each.wait_and_throw();
  }

  template <class Param> detail::info_t<Param, whr_event_profile> get_profiling_info() const {
    if (!handle_ ||
        !(detail::describe(whr_queue_get_info, queue_of(handle_)).flags & WHR_QUEUE_PROFILING))
      detail::raise(errc::invalid, "get_profiling_info: the event is not from a queue with "
                                   "property::queue::enable_profiling");
    auto times = detail::sized<whr_event_profile>();
    detail::check(whr_event_get_profile(handle_, &times));
    return Param::read(times);
  }

private:
  friend class handler;
  friend class queue;
  friend struct std::hash<event>;

  /// Takes over `owned`.
  event(detail::handles, whr_event *owned) noexcept : handle_(owned) {}

  event(detail::handles, whr_event *owned, detail::wait_list &&follows) noexcept
      : handle_(owned), follows_(std::move(follows)) {}

  void add_to(detail::wait_list &list) const {
    if (handle_) list.add(handle_);
  }

  /// Events of no command differ too, by an odd serial number.
  std::uintptr_t identity() const noexcept {
    return handle_ ? reinterpret_cast<std::uintptr_t>(handle_) : follows_.mark();
  }

  whr_event *handle() const noexcept { return handle_; }

  static whr_queue *queue_of(whr_event *handle) noexcept {
    whr_queue *owner = nullptr;
    whr_event_get_queue(handle, &owner);
    return owner;
  }

  static void report_errors(whr_event *handle) {
    whr_queue *owner = queue_of(handle);
    auto errors = detail::async_errors::of_event(owner);
    errors->collect_and_report(owner);
  }

  // A command that ended in failure has left that with its queue. If the wait itself failed, the
  // command has not ended, and nobody else knows.
  [[gnu::cold]] void keep_failure(whr_status status) const {
    detail::check_refusal(status);
    std::string cause = whr_last_error();
    bool ended = false;
    if (whr_event_query(handle_, &ended) == WHR_OK || !ended)
      detail::async_errors::of_event(queue_of(handle_))->add(status, cause.c_str());
  }

  whr_event *handle_ = nullptr;
  detail::wait_list follows_;
};

namespace detail {

/// Drivers are not asked whether a command has started. One that failed is over, and so complete.
inline info::event_command_status status_of(whr_event *handle) {
  bool finished = true;
  whr_status status = handle ? whr_event_query(handle, &finished) : WHR_OK;
  if (status == WHR_ERROR_RECORDING) check(status);
  bool waiting = status == WHR_OK && !finished;
  return waiting ? info::event_command_status::submitted : info::event_command_status::complete;
}

} // namespace detail

namespace info::event {
WHR_SYCL_DESCRIPTOR(sycl::event, command_execution_status, event_command_status,
                    detail::status_of(detail::handles::of(self)));
}

namespace info::event_profiling {
WHR_SYCL_DESCRIPTOR(whr_event_profile, command_submit, std::uint64_t, self.submit);
WHR_SYCL_DESCRIPTOR(whr_event_profile, command_start, std::uint64_t, self.start);
WHR_SYCL_DESCRIPTOR(whr_event_profile, command_end, std::uint64_t, self.end);
} // namespace info::event_profiling

} // namespace sycl

template <> struct std::hash<sycl::event> {
  std::size_t operator()(const sycl::event &object) const noexcept { return object.identity(); }
};
