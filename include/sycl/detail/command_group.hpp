// What a handler gathers, and its submission. One kernel with a few accessors allocates nothing.
#pragma once

#include <sycl/detail/arena.hpp>
#include <sycl/detail/captures.hpp>
#include <sycl/event.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

namespace sycl::detail {

/// A list of callables that one host task of the C API runs in order, and then owns.
class host_work {
public:
  host_work() = default;
  host_work(const host_work &) = delete;
  virtual ~host_work() { delete next; }
  virtual void call() = 0;

  static const char *run(void *first) noexcept {
    auto *head = static_cast<host_work *>(first);
    for (host_work *work = head; work; work = work->next) {
      try {
        work->call();
      } catch (...) {
        // In SYCL the command is then complete, and those that follow it still run.
        head->errors->add(std::current_exception());
      }
    }
    return nullptr;
  }
  static void dispose(void *first) noexcept { delete static_cast<host_work *>(first); }

  host_work *next = nullptr;
  ref_ptr<async_errors> errors;
};

template <class Function> struct host_call final : host_work {
  template <class From>
  host_call(std::in_place_t, From &&from) : function(std::forward<From>(from)) {}
  void call() override { function(); }
  Function function;
};

/// What changes or adds a group's launches as it is submitted. It lives in the group's arena.
class launch_editor : public counted {
public:
  virtual void edit() = 0;
  static void *operator new(std::size_t size, arena &memory) { return memory.take(size); }
  static void operator delete(void *) noexcept {} // NOLINT(misc-new-delete-overloads): see above
};

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_launch(whr_status status) {
  raise(status == WHR_ERROR_UNSUPPORTED ? errc::kernel_not_supported : to_errc(status),
        whr_last_error());
}

class command_group {
public:
  explicit command_group(whr_queue *target) : queue(target) {}
  ~command_group() {
    if (scratch_.size || host_) let_go();
    if (owners_.size) release_owners();
  }

  whr_queue *const queue;
  wait_list dependencies;

  void begin_action() {
    if (std::exchange(has_action_, true))
      raise(errc::invalid, "a command group takes one kernel, memory operation or host task, and "
                           "this one already has its own");
  }

  /// A buffer whose last copy ends inside the command group function still gets its result.
  void *require(const whr_access &access, counted &owner) {
    has_host_access_ |= access.on_host;
    if (has_host_access_) refuse_rival_write(access);
    void *address = nullptr;
    check(whr_buffer_get_address(access.buffer, access.on_host ? nullptr : queue, &address));
    accesses_.add(memory_) = access;
    owners_.add(memory_) = &owner;
    owner.retain();
    return address;
  }

  std::size_t reserve_local(std::size_t size, std::size_t alignment) {
    std::size_t offset = (local_size_ + alignment - 1) / alignment * alignment;
    if (offset > UINT32_MAX || size > UINT32_MAX - offset)
      raise(errc::memory_allocation, "the local accessors of a command group need over 4 GiB");
    local_size_ = offset + size;
    return offset;
  }
  std::size_t local_size() const { return local_size_; }

  void bind_placeholder(std::uint64_t marker, void *address) {
    bindings_.add(memory_) = {marker, address};
  }

  void *scratch(std::size_t size) {
    whr_queue_info about = describe(whr_queue_get_info, queue);
    is_unfinished_ = true; // the long way hands the block to the runtime
    void **slot = &(scratch_.add(memory_) = nullptr);
    check(whr_memory_alloc(about.context, about.device, WHR_MEMORY_DEVICE, size, 0, slot));
    return *slot;
  }

  /// `local_size` is 0 for a kernel without the argument for local memory. Inlined, most of this
  /// comes to stores of constants.
  [[gnu::always_inline]] whr_launch &add_launch(whr_kernel *kernel, const void *body,
                                                std::size_t body_size, const whr_range &range,
                                                std::size_t local_size) {
    struct record {
      whr_launch launch;
      whr_arg args[3]; ///< the last is left to the caller
    };
    if (!local_size && local_size_) refuse_local_accessor(body, body_size, local_size_);
    auto *kept = static_cast<record *>(memory_.take(sizeof(record) + body_size));
    kept->launch = {sizeof(whr_launch), kernel, range, local_size ? 2u : 1u, kept->args};
    kept->args[0] = whr_arg_value(std::memcpy(kept + 1, body, body_size), body_size);
    kept->args[1] = whr_arg_local(local_size);
    is_unfinished_ |= captures_placeholder(kept + 1, body_size);
    add_step(WHR_STEP_LAUNCH).as.launch = &kept->launch;
    return kept->launch;
  }

  void add_copy(void *destination, const void *source, std::size_t size) {
    add_step(WHR_STEP_COPY).as.copy = {destination, source, size};
  }

  void copy_after(void *destination, const void *source, std::size_t size) {
    whr_step &step = last_steps_.add(memory_);
    step.kind = WHR_STEP_COPY;
    step.as.copy = {destination, source, size};
  }

  void add_fill(void *destination, const void *pattern, std::size_t pattern_size,
                std::size_t count) {
    const void *kept = memory_.copy(pattern, pattern_size);
    add_step(WHR_STEP_FILL).as.fill = {destination, kept, pattern_size, count};
  }

  /// Tells a host task of an access that stays on the device.
  using lender = void (*)(void *task, const whr_access &access, const counted *owner);

  void add_replay(whr_graph_exec *graph, counted &owner) {
    add_step(WHR_STEP_REPLAY).as.replay = graph;
    owners_.add(memory_) = &owner;
    owner.retain();
  }

  /// It writes to a buffer whose end copies the contents to the host.
  void note_write_back() { has_write_back_ = true; }

  /// The group's action, which precedes all of its other host work.
  template <class Function, class From> void add_host_task(From &&from, lender lend = nullptr) {
    lend_ = lend;
    auto *work = new host_call<Function>(std::in_place, std::forward<From>(from));
    work->next = std::exchange(host_, work);
    task_bytes_ = std::addressof(work->function);
    task_size_ = sizeof(Function);
  }

  template <class Function> Function &add_host_work(Function function) {
    host_work **last = &host_;
    while (*last) last = &(*last)->next;
    auto *work = new host_call<Function>(std::in_place, std::move(function));
    *last = work;
    return work->function;
  }

  /// The group's one editor, which is made on first use.
  template <class Editor> Editor &editor() {
    if (!has_editor_) {
      editor_ = new (memory_) Editor(*this, memory_);
      owners_.add(memory_) = editor_;
      has_editor_ = is_unfinished_ = true;
    }
    return static_cast<Editor &>(*editor_);
  }

  const arena_list<whr_step, 2> &steps() const { return steps_; }

  whr_step &add_step(whr_step_kind kind) {
    whr_step &step = steps_.add(memory_);
    step.kind = kind;
    return step;
  }

  whr_event *submit() {
    if (host_ || is_unfinished_) return finish_and_submit();
    if (steps_.size != 1 || steps_.room->kind != WHR_STEP_LAUNCH || accesses_.size)
      return submit_steps();
    whr_event *done;
    if (whr_status status = whr_queue_launch(queue, steps_.room->as.launch, dependencies.size(),
                                             dependencies.begin(), &done))
      refuse_launch(status);
    return done;
  }

private:
  struct binding {
    std::uint64_t marker;
    void *address;
  };

  void refuse_rival_write(const whr_access &access) const {
    for (const whr_access &other : accesses_)
      if (other.buffer == access.buffer && other.on_host != access.on_host &&
          other.mode != WHR_ACCESS_READ && access.mode != WHR_ACCESS_READ &&
          other.offset < access.offset + access.size && access.offset < other.offset + other.size)
        raise(
            errc::accessor,
            "a command group may write to a buffer on the device or on the host, but not on both");
  }

  void bind(const void *captures, std::size_t size) const {
    auto *bytes = static_cast<char *>(const_cast<void *>(captures));
    for (const binding &each : bindings_)
      for (std::size_t at = 0; at + sizeof each.marker <= size; at += sizeof each.marker)
        if (std::memcmp(bytes + at, &each.marker, sizeof each.marker) == 0)
          std::memcpy(bytes + at, &each.address, sizeof each.address);
    if (captures_placeholder(captures, size)) refuse_placeholder();
  }

  /// SYCL leaves it undefined, but many host tasks index accessors that have target::device.
  void bring_accessors_to_task() {
    bool found = false;
    for (const whr_access &access : accesses_) {
      if (access.on_host || !access.size) continue;
      void *on_device, *on_host;
      check(whr_buffer_get_address(access.buffer, queue, &on_device));
      check(whr_buffer_get_address(access.buffer, nullptr, &on_host));
      found |= relocate(const_cast<void *>(task_bytes_), task_size_, on_device, on_host,
                        access.offset + access.size);
    }
    for (whr_access &access : accesses_) access.on_host |= found;
  }

  void lend_buffers_to_task() const {
    counted *const *owner = owners_.begin();
    for (const whr_access &access : accesses_) {
      if (has_editor_ && *owner == editor_) owner++;
      if (!access.on_host) lend_(const_cast<void *>(task_bytes_), access, *owner);
      owner++;
    }
  }

  [[gnu::noinline]] whr_event *finish_and_submit() {
    for (const whr_step &step : steps_)
      if (is_unfinished_ && step.kind == WHR_STEP_LAUNCH)
        bind(step.as.launch->args->data, step.as.launch->args->size);
    if (has_editor_) editor_->edit();
    for (const whr_step &step : last_steps_) steps_.add(memory_) = step;
    whr_host_task task = {sizeof task, host_work::run, host_work::dispose, host_};
    if (host_) {
      bind(task_bytes_, task_size_);
      if (task_size_ && !lend_) bring_accessors_to_task();
      if (task_size_ && lend_) lend_buffers_to_task();
      host_->errors = async_errors::of(queue).share();
      add_step(WHR_STEP_HOST_TASK).as.host_task = &task;
    }
    whr_event *done = submit_steps();
    host_ = nullptr;
    scratch_.size = 0;
    return done;
  }

  [[gnu::noinline]] whr_event *submit_steps() const {
    whr_submission all = {sizeof all,           steps_.size,
                          steps_.begin(),       accesses_.size,
                          accesses_.begin(),    dependencies.size(),
                          dependencies.begin(), scratch_.size,
                          scratch_.begin(),     nullptr};
    if (has_write_back_)
      all.unrecordable =
          "it writes to a buffer that would be written back. Call set_write_back(false)";
    whr_event *done;
    if (whr_status status = whr_queue_submit(queue, &all, &done)) refuse(status);
    return done;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse(whr_status status) const {
    for (const whr_step &step : steps_)
      if (step.kind == WHR_STEP_LAUNCH) refuse_launch(status);
    raise(to_errc(status), whr_last_error());
  }

  [[gnu::noinline]] void let_go() noexcept {
    delete host_;
    // The block is not reused before the commands submitted so far have finished.
    for (void *block : scratch_)
      whr_memory_free(describe(whr_queue_get_info, queue).context, block);
  }

  [[gnu::noinline]] void release_owners() noexcept {
    for (counted *owner : owners_) owner->release();
  }

  bool has_action_ = false, has_write_back_ = false, has_host_access_ = false, has_editor_ = false;
  bool is_unfinished_ = false; ///< a launch has captured a placeholder; or an editor, or scratch
  launch_editor *editor_;      ///< only if `has_editor_`
  std::size_t local_size_ = 0;
  arena_list<whr_step, 2> steps_;
  arena_list<whr_step, 2> last_steps_; ///< they follow the action, and come with host work
  arena_list<whr_access, 8> accesses_;
  arena_list<counted *, 8> owners_; ///< of their buffers, and the editor; retained
  arena_list<binding, 2> bindings_;
  arena_list<void *, 2> scratch_;
  host_work *host_ = nullptr; ///< owned until it is submitted
  const void *task_bytes_ = nullptr;
  std::size_t task_size_ = 0;
  lender lend_; ///< set with those two, so that a launch does not pay for it
  arena memory_;
};

} // namespace sycl::detail
