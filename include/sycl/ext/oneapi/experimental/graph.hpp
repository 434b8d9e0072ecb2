// The record-and-replay part of sycl_ext_oneapi_graph.
#pragma once

#include <sycl/detail/graph_fwd.hpp>
#include <sycl/queue.hpp>

#define SYCL_EXT_ONEAPI_GRAPH 1

namespace sycl {
namespace ext::oneapi::experimental {

namespace property::graph {
#define WHR_SYCL_GRAPH_PROPERTY(name)                                                              \
  struct name : sycl::detail::property<sycl::detail::property_kind::graph_##name> {}
WHR_SYCL_GRAPH_PROPERTY(no_cycle_check);
WHR_SYCL_GRAPH_PROPERTY(assume_buffer_outlives_graph);
WHR_SYCL_GRAPH_PROPERTY(updatable);
WHR_SYCL_GRAPH_PROPERTY(enable_profiling);
#undef WHR_SYCL_GRAPH_PROPERTY
} // namespace property::graph

template <> class command_graph<graph_state::executable> {
public:
  command_graph() = delete;

  friend bool operator==(const command_graph &a, const command_graph &b) noexcept {
    return a.handle() == b.handle();
  }
  friend bool operator!=(const command_graph &a, const command_graph &b) noexcept {
    return !(a == b);
  }

  /// A graph owns no memory of the program's.
  std::size_t get_required_mem_size() const noexcept { return 0; }

private:
  friend struct sycl::detail::handles;
  friend class sycl::handler;

  struct state final : sycl::detail::counted {
    ~state() override { whr_graph_exec_release(handle); }
    whr_graph_exec *handle = nullptr;
  };

  command_graph(sycl::detail::handles, whr_graph *graph) : state_(new state) {
    sycl::detail::check(whr_graph_finalize(graph, nullptr, &state_->handle));
  }
  whr_graph_exec *handle() const noexcept { return state_ ? state_->handle : nullptr; }

  sycl::detail::ref_ptr<state> state_;
};

/// The modifiable one.
template <graph_state State> class command_graph {
  using handles = sycl::detail::handles;

public:
  command_graph(const context &owner, const device &target, const property_list &properties = {}) {
    auto desc = sycl::detail::sized<whr_graph_desc>();
    desc.device = handles::of(target);
    if (!properties.has_property<property::graph::assume_buffer_outlives_graph>())
      desc.flags = WHR_GRAPH_NO_BUFFERS;
    sycl::detail::check(whr_graph_create(handles::of(owner), &desc, &handle_));
  }
  command_graph(const queue &like, const property_list &properties = {})
      : command_graph(like.get_context(), like.get_device(), properties) {}
  explicit command_graph(const device &target, const property_list &properties = {})
      : command_graph(handles::wrap<context>(target), target, properties) {}

  command_graph(const command_graph &other) noexcept : handle_(other.handle_) {
    whr_graph_retain(handle_);
  }
  command_graph(command_graph &&other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  command_graph &operator=(command_graph other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~command_graph() { whr_graph_release(handle_); }

  friend bool operator==(const command_graph &a, const command_graph &b) noexcept {
    return a.handle_ == b.handle_;
  }
  friend bool operator!=(const command_graph &a, const command_graph &b) noexcept {
    return !(a == b);
  }

  command_graph<graph_state::executable> finalize(const property_list &properties = {}) const {
    if (properties.has_property<property::graph::updatable>())
      sycl::detail::raise(errc::feature_not_supported,
                          "an executable graph cannot be updated: record and finalize it again");
    return handles::wrap<command_graph<graph_state::executable>>(handle_);
  }

  void begin_recording(const queue &recorder, const property_list & = {}) {
    sycl::detail::check(whr_graph_begin_recording(handle_, handles::of(recorder)));
  }
  /// If one of them cannot, none does.
  void begin_recording(const std::vector<queue> &recorders, const property_list & = {}) {
    for (std::size_t i = 0; i < recorders.size(); i++) {
      try {
        begin_recording(recorders[i]);
      } catch (...) {
        while (i--) end_recording(recorders[i]);
        throw;
      }
    }
  }

  void end_recording() { sycl::detail::check(whr_graph_end_recording(handle_, nullptr)); }
  void end_recording(const queue &recorder) {
    sycl::detail::check(whr_graph_end_recording(handle_, handles::of(recorder)));
  }
  void end_recording(const std::vector<queue> &recorders) {
    for (const queue &each : recorders) end_recording(each);
  }

  bool empty() const { return !sycl::detail::describe(whr_graph_get_info, handle_).node_count; }
  std::size_t get_id() const noexcept {
    return sycl::detail::describe(whr_graph_get_info, handle_).id;
  }

private:
  friend struct sycl::detail::handles;

  command_graph(handles, whr_queue *recorder) {
    sycl::detail::check(whr_queue_get_graph(recorder, &handle_));
    if (!handle_) sycl::detail::raise(errc::invalid, "the queue is not recording a graph");
  }
  whr_graph *handle() const noexcept { return handle_; }

  whr_graph *handle_ = nullptr;
};

} // namespace ext::oneapi::experimental

#define WHR_SYCL_PROPERTY_OF_GRAPH(name, state)                                                    \
  template <>                                                                                      \
  struct is_property_of<                                                                           \
      ext::oneapi::experimental::property::graph::name,                                            \
      ext::oneapi::experimental::command_graph<ext::oneapi::experimental::graph_state::state>>     \
      : std::true_type {}
WHR_SYCL_PROPERTY_OF_GRAPH(no_cycle_check, modifiable);
WHR_SYCL_PROPERTY_OF_GRAPH(assume_buffer_outlives_graph, modifiable);
WHR_SYCL_PROPERTY_OF_GRAPH(updatable, executable);
WHR_SYCL_PROPERTY_OF_GRAPH(enable_profiling, executable);
#undef WHR_SYCL_PROPERTY_OF_GRAPH

inline void handler::ext_oneapi_graph(const detail::executable_graph &graph) {
  group_.begin_action();
  if (!graph.state_) detail::raise(errc::invalid, "the executable graph has been moved from");
  group_.add_replay(graph.handle(), *graph.state_.get());
}

} // namespace sycl

template <sycl::ext::oneapi::experimental::graph_state State>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialization for a type of ours
struct std::hash<sycl::ext::oneapi::experimental::command_graph<State>>
    : sycl::detail::handle_hash<sycl::ext::oneapi::experimental::command_graph<State>> {};
