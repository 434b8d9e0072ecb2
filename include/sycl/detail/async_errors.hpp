// A queue's asynchronous errors, and the handler that they go to.
#pragma once

#include <sycl/context.hpp>

#include <cstdio>
#include <exception>
#include <mutex>

namespace sycl::detail {

/// Shared by a queue, by its unfinished host tasks, and after the queue's end by the C queue, which
/// its events keep alive.
class async_errors final : public self_counted<async_errors> {
public:
  [[gnu::cold]] async_errors(const context &owner, const async_handler &on_error)
      : context_(owner), on_error_(on_error ? on_error : owner.state_->on_error) {
    make_room();
  }
  [[gnu::cold]] ~async_errors() { report_from_destructor(); }

  static async_errors &of(whr_queue *queue) {
    void *attached = nullptr;
    check(whr_queue_get_user_data(queue, &attached));
    return *static_cast<async_errors *>(attached);
  }

  /// For an event, whose queue may have lost its own to a library that was closed.
  [[gnu::noinline]] static ref_ptr<async_errors> of_event(whr_queue *queue) {
    void *attached = nullptr;
    check(whr_queue_get_user_data(queue, &attached));
    if (attached) return static_cast<async_errors *>(attached)->share();
    context::state owner(new context_state);
    whr_context_retain(owner->handle = describe(whr_queue_get_info, queue).context);
    return ref_ptr<async_errors>(new async_errors(handles::wrap<context>(owner), {}));
  }

  void attach_to(whr_queue *queue) { check(whr_queue_set_user_data(queue, this, nullptr)); }

  /// Only now does the C queue learn of a function, so it is one of a library that is still there.
  void leave_to(whr_queue *queue) noexcept {
    auto dispose = [](void *self) { static_cast<async_errors *>(self)->release(); };
    if (whr_queue_set_user_data(queue, this, dispose) == WHR_OK) retain();
  }

  ref_ptr<async_errors> share() noexcept {
    retain();
    return ref_ptr<async_errors>(this);
  }

  /// Destructors and the runtime's threads call these. With no memory to keep an error, the handler
  /// gets a std::bad_alloc in its place.
  [[gnu::cold, gnu::noinline]] void add(std::exception_ptr error) noexcept {
    std::lock_guard<std::mutex> hold(lock_);
    try {
      if (error) return pending_.errors_.push_back(std::move(error));
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): it is noted below
    }
    unkept_ = true;
  }

  [[gnu::cold, gnu::noinline]] void add(whr_status status,
                                        const char *cause = whr_last_error()) noexcept {
    try {
      add(std::make_exception_ptr(exception(context_, to_errc(status), cause)));
    } catch (const std::bad_alloc &) {
      add(nullptr);
    }
  }

  /// Takes over what the C queue holds, and says whether any error is pending. Not after a fork.
  [[gnu::noinline]] bool collect(whr_queue *queue) {
    for (whr_status status; (status = whr_queue_take_error(queue)) != WHR_OK;) add(status);
    std::lock_guard<std::mutex> hold(lock_);
    return unkept_ || pending_.size() != 0;
  }

  [[gnu::cold, gnu::noinline]] void report() {
    exception_list errors;
    {
      std::lock_guard<std::mutex> hold(lock_);
      if (unkept_) pending_.errors_.push_back(std::make_exception_ptr(std::bad_alloc()));
      unkept_ = false;
      if (pending_.size() == 0) return;
      errors.errors_.swap(pending_.errors_);
      make_room();
    }
    if (on_error_) return on_error_(std::move(errors));
    for (const std::exception_ptr &error : errors)
      print("no async_handler takes this error", error);
    std::terminate();
  }

  [[gnu::noinline]] void collect_and_report(whr_queue *queue) {
    if (whr_process_check() == WHR_ERROR_FORKED) check(WHR_ERROR_FORKED);
    if (collect(queue)) report();
  }

  /// Many handlers rethrow, and a destructor cannot pass that on.
  [[gnu::cold, gnu::noinline]] void report_from_destructor() noexcept {
    try {
      report();
    } catch (...) {
      print("the async_handler of a destroyed queue threw", std::current_exception());
    }
  }

  [[gnu::cold, gnu::noinline]] static void print(const char *occasion,
                                                 const std::exception_ptr &error) noexcept {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception &known) {
      std::fprintf(stderr, "wherry: %s: %s\n", occasion, known.what());
    } catch (...) {
      std::fprintf(stderr, "wherry: %s: not a std::exception\n", occasion);
    }
  }

private:
  // For one error, so that a lack of memory can itself be reported.
  [[gnu::cold, gnu::noinline]] void make_room() noexcept {
    try {
      pending_.errors_.push_back(nullptr);
      pending_.errors_.pop_back();
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): `add` does without
    }
  }

  const context context_;
  const async_handler on_error_;
  std::mutex lock_; // guards these two
  exception_list pending_;
  bool unkept_ = false;
};

} // namespace sycl::detail
