// Queues.
#pragma once

#include <sycl/device_selector.hpp>
#include <sycl/handler.hpp>

#include <type_traits>
#include <vector>

namespace sycl {

namespace property::queue {
struct in_order : detail::property<detail::property_kind::in_order> {};
struct enable_profiling : detail::property<detail::property_kind::enable_profiling> {};
} // namespace property::queue

template <> struct is_property_of<property::queue::in_order, queue> : std::true_type {};
template <> struct is_property_of<property::queue::enable_profiling, queue> : std::true_type {};

namespace detail {

struct usm_place;

struct queue_state final : self_counted<queue_state> {
  const context owner;
  const device target;
  const property_list properties;
  const ref_ptr<async_errors> errors;
  whr_queue *handle = nullptr;

  [[gnu::cold]] queue_state(const context &ctx, const device &dev, const async_handler &on_error,
                            const property_list &props)
      : owner(ctx), target(dev), properties(props), errors(new async_errors(ctx, on_error)) {
    auto desc = sized<whr_queue_desc>();
    desc.device = handles::of(dev);
    if (!props.has_property<sycl::property::queue::in_order>())
      desc.flags |= WHR_QUEUE_OUT_OF_ORDER;
    if (props.has_property<sycl::property::queue::enable_profiling>())
      desc.flags |= WHR_QUEUE_PROFILING;
    check(whr_queue_create(handles::of(ctx), &desc, &handle));
  }
  /// Shares a queue of the C API.
  queue_state(const context &ctx, const device &dev, const async_handler &on_error,
              const property_list &props, whr_queue *made)
      : owner(ctx), target(dev), properties(props), errors(new async_errors(ctx, on_error)),
        handle(made) {
    whr_queue_retain(made);
  }
  [[gnu::cold]] ~queue_state() {
    if (whr_process_check() == WHR_ERROR_FORKED) { // the errors are the parent's to report
      errors->retain();
      return;
    }
    if (errors->collect(handle)) errors->report_from_destructor();
    errors->leave_to(handle);
    whr_queue_release(handle);
  }
};

template <class T>
inline constexpr bool is_dependency_v =
    std::is_same_v<std::decay_t<T>, event> || std::is_same_v<std::decay_t<T>, std::vector<event>>;

} // namespace detail

class queue {
public:
  queue() : queue(device()) {}
  explicit queue(const property_list &properties) : queue(device(), properties) {}
  explicit queue(const async_handler &on_error, const property_list &properties = {})
      : queue(device(), on_error, properties) {}

  explicit queue(const device &target, const property_list &properties = {})
      : queue(target, async_handler(), properties) {}
  queue(const device &target, const async_handler &on_error, const property_list &properties = {})
      : queue(detail::handles::wrap<context>(target), target, on_error, properties) {}
  queue(const context &owner, const device &target, const property_list &properties = {})
      : queue(owner, target, async_handler(), properties) {}
  queue(const context &owner, const device &target, const async_handler &on_error,
        const property_list &properties = {})
      : state_(new detail::queue_state(owner, target, on_error, properties)) {
    state_->errors->attach_to(state_->handle);
  }

  template <class Selector, detail::if_selector<Selector> = 0>
  explicit queue(const Selector &selector, const property_list &properties = {})
      : queue(device(selector), properties) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  queue(const Selector &selector, const async_handler &on_error,
        const property_list &properties = {})
      : queue(device(selector), on_error, properties) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  queue(const context &owner, const Selector &selector, const property_list &properties = {})
      : queue(owner, device(selector), properties) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  queue(const context &owner, const Selector &selector, const async_handler &on_error,
        const property_list &properties = {})
      : queue(owner, device(selector), on_error, properties) {}

  WHR_SYCL_HANDLE_MEMBERS(queue)

  template <class Property> bool has_property() const noexcept {
    return state_->properties.has_property<Property>();
  }
  template <class Property> Property get_property() const {
    return state_->properties.get_property<Property>();
  }

  backend get_backend() const noexcept { return state_->target.get_backend(); }
  context get_context() const { return state_->owner; }
  device get_device() const { return state_->target; }
  bool is_in_order() const { return has_property<property::queue::in_order>(); }
  WHR_SYCL_DEPRECATED("there is no host device") bool is_host() const { return false; }

  template <class Group> WHR_SYCL_HIDDEN event submit(Group &&group) const {
    handler cgh(state_->handle);
    group(cgh);
    return cgh.submit();
  }
  /// SYCL leaves open when a group falls back to the secondary queue. Here it never does.
  template <class Group> WHR_SYCL_HIDDEN event submit(Group &&group, const queue &) const {
    return submit(group);
  }

  void wait() const {
    whr_status status = whr_queue_wait(state_->handle);
    if (status == WHR_OK) return;
    detail::check_refusal(status);
    state_->errors->add(status);
  }
  void wait_and_throw() const {
    wait();
    throw_asynchronous();
  }
  void throw_asynchronous() const { state_->errors->collect_and_report(state_->handle); }

  void khr_flush() const { detail::check(whr_queue_flush(state_->handle)); }
  bool khr_empty() const {
    bool idle = false;
    detail::check(whr_queue_query(state_->handle, &idle));
    return idle;
  }
  bool ext_oneapi_empty() const { return khr_empty(); }
  /// It follows all earlier commands of the queue, whatever else it is given.
  template <class Event = event>
  Event ext_oneapi_submit_barrier(const std::vector<Event> &earlier = {}) const {
    detail::wait_list follows;
    for (const Event &each : earlier) each.add_to(follows);
    whr_event *done;
    detail::check(whr_queue_barrier(state_->handle, follows.size(), follows.begin(), &done));
    return detail::handles::wrap<Event>(done);
  }

  ext::oneapi::experimental::queue_state ext_oneapi_get_state() const {
    whr_graph *graph = nullptr;
    whr_queue_get_graph(state_->handle, &graph);
    auto state = graph ? ext::oneapi::experimental::queue_state::recording
                       : ext::oneapi::experimental::queue_state::executing;
    whr_graph_release(graph);
    return state;
  }
  template <class Graph = ext::oneapi::experimental::command_graph<>>
  Graph ext_oneapi_get_graph() const {
    return detail::handles::wrap<Graph>(state_->handle);
  }

  // A shortcut is a group of one action. Its dependencies are none, an event or a list of them.
#define WHR_SYCL_EACH_DEPENDENCY(form, ...)                                                        \
  form((), , __VA_ARGS__) form((, const event &earlier), cgh.depends_on(earlier), __VA_ARGS__)     \
      form((, const std::vector<event> &earlier), cgh.depends_on(earlier), __VA_ARGS__)
#define WHR_SYCL_SPREAD(...) __VA_ARGS__
#define WHR_SYCL_SHORTCUT(dependency, depend, head, name, parameters, arguments)                   \
  WHR_SYCL_SPREAD head event name(WHR_SYCL_SPREAD parameters WHR_SYCL_SPREAD dependency) const {   \
    handler cgh(state_->handle);                                                                   \
    depend;                                                                                        \
    cgh.name arguments;                                                                            \
    return cgh.submit();                                                                           \
  }
#define WHR_SYCL_SHORTCUTS(...) WHR_SYCL_EACH_DEPENDENCY(WHR_SYCL_SHORTCUT, __VA_ARGS__)
  WHR_SYCL_SHORTCUTS((), memcpy, (void *to, const void *from, std::size_t size), (to, from, size))
  WHR_SYCL_SHORTCUTS((), memset, (void *to, int value, std::size_t size), (to, value, size))
  WHR_SYCL_SHORTCUTS((), prefetch, (const void *at, std::size_t size), (at, size))
  WHR_SYCL_SHORTCUTS((), mem_advise, (const void *at, std::size_t size, int advice),
                     (at, size, advice))
  WHR_SYCL_SHORTCUTS((template <class T>), copy, (const T *from, T *to, std::size_t count),
                     (from, to, count))
  WHR_SYCL_SHORTCUTS((template <class T>), fill, (void *to, const T &pattern, std::size_t count),
                     (to, pattern, count))
  WHR_SYCL_SHORTCUTS((), ext_oneapi_graph, (const detail::executable_graph &graph), (graph))
#undef WHR_SYCL_SHORTCUTS
#undef WHR_SYCL_SHORTCUT
#undef WHR_SYCL_SPREAD
#undef WHR_SYCL_EACH_DEPENDENCY

  template <class Name = detail::unnamed_kernel, class Kernel>
  WHR_SYCL_HIDDEN event single_task(const Kernel &kernel) const {
    return launch<Name>(detail::one_item(), kernel);
  }
  template <class Name = detail::unnamed_kernel, class Kernel>
  WHR_SYCL_HIDDEN event single_task(const event &earlier, const Kernel &kernel) const {
    return launch<Name>(detail::one_item(), earlier, kernel);
  }
  template <class Name = detail::unnamed_kernel, class Kernel>
  WHR_SYCL_HIDDEN event single_task(const std::vector<event> &earlier, const Kernel &kernel) const {
    return launch<Name>(detail::one_item(), earlier, kernel);
  }

  // The second of each pair is for dependencies in braces; `launch` finds all others in `rest`.
#define WHR_SYCL_PARALLEL_FOR(Space, ...)                                                          \
  template <class Name = detail::unnamed_kernel, __VA_ARGS__ Rest>                                 \
  WHR_SYCL_HIDDEN event parallel_for(Space space, Rest &&...rest) const {                          \
    return launch<Name>(space, std::forward<Rest>(rest)...);                                       \
  }                                                                                                \
  template <class Name = detail::unnamed_kernel, __VA_ARGS__ Rest>                                 \
  WHR_SYCL_HIDDEN event parallel_for(Space space, const std::vector<event> &earlier,               \
                                     Rest &&...rest) const {                                       \
    return launch<Name>(space, earlier, std::forward<Rest>(rest)...);                              \
  }
  WHR_SYCL_PARALLEL_FOR(range<1>, class...)
  WHR_SYCL_PARALLEL_FOR(range<2>, class...)
  WHR_SYCL_PARALLEL_FOR(range<3>, class...)
  WHR_SYCL_PARALLEL_FOR(nd_range<D>, int D, class...)
#undef WHR_SYCL_PARALLEL_FOR

  // These take placeholder accessors.
  template <class Source, class Destination>
  event copy(Source source, Destination destination) const {
    return submit([&](handler &cgh) { cgh.copy(source, destination); });
  }
  template <class Accessor>
  event fill(Accessor destination, const typename Accessor::value_type &value) const {
    return submit([&](handler &cgh) { cgh.fill(destination, value); });
  }
  template <class Accessor> event update_host(Accessor source) const {
    return submit([&](handler &cgh) { cgh.update_host(source); });
  }

private:
  friend struct detail::usm_place;

  queue(detail::handles, detail::ref_ptr<detail::queue_state> shared) : state_(std::move(shared)) {
    state_->errors->attach_to(state_->handle);
  }
  whr_queue *handle() const noexcept { return state_ ? state_->handle : nullptr; }

  template <class Name, class Space, class First, class... Rest>
  WHR_SYCL_HIDDEN event launch(const Space &space, First &&first, Rest &&...rest) const {
    if constexpr (!detail::is_dependency_v<First>) {
      return launch_after<Name>({}, space, std::forward<First>(first), std::forward<Rest>(rest)...);
    } else {
      detail::wait_list follows;
      if constexpr (std::is_same_v<std::decay_t<First>, event>)
        first.add_to(follows);
      else
        for (const auto &each : first) each.add_to(follows);
      return launch_after<Name>(std::move(follows), space, std::forward<Rest>(rest)...);
    }
  }

  template <class Name, class Space, class... Rest>
  [[gnu::always_inline]] WHR_SYCL_HIDDEN event launch_after(detail::wait_list &&follows,
                                                            const Space &space,
                                                            Rest &&...rest) const {
    if constexpr (sizeof...(Rest) == 1 && !(detail::is_kernel_object<std::decay_t<Rest>> || ...)) {
      detail::lone_launch lone(state_->handle);
      lone.dep_count = follows.size();
      lone.deps = lone.dep_count ? follows.begin() : nullptr;
      detail::handler_access::launch<Name>(lone, space, rest...);
      return event(detail::handles(), lone.done, std::move(follows));
    } else {
      handler cgh(state_->handle);
      cgh.group_.dependencies = std::move(follows);
      if constexpr (std::is_same_v<Space, detail::one_item>)
        cgh.single_task<Name>(rest...);
      else
        cgh.parallel_for<Name>(space, std::forward<Rest>(rest)...);
      return cgh.submit();
    }
  }

  detail::ref_ptr<detail::queue_state> state_;
};

namespace info::queue {
WHR_SYCL_DESCRIPTOR(sycl::queue, context, sycl::context, self.get_context());
WHR_SYCL_DESCRIPTOR(sycl::queue, device, sycl::device, self.get_device());
} // namespace info::queue

} // namespace sycl

WHR_SYCL_HANDLE_HASH(queue);
