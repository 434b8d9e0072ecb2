// The handler of a command group.
#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/bundle_fwd.hpp>
#include <sycl/detail/command_group.hpp>
#include <sycl/detail/graph_fwd.hpp>
#include <sycl/detail/group_shapes.hpp>
#include <sycl/detail/kernel_bodies.hpp>
#include <sycl/detail/kernel_entry.hpp>
#include <sycl/detail/lone_launch.hpp>
#include <sycl/interop_handle.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

namespace sycl {

namespace detail {

/// These are defined with the accessors, after the handler; `Late` defers the lookup until then.
struct accessor_ops;
template <class Late> struct late {
  using accessor_ops = detail::accessor_ops;
  using choices = basic_launch_choices<command_group>;
};

/// Defined in reduction.hpp. `rest` is the reductions, then the kernel function. The action has not
/// been begun.
template <class Name, class Range, class... Rest>
WHR_SYCL_HIDDEN void reduce(handler &cgh, Range space, Rest &&...rest);

/// The C API's form of an nd_range, without its offset.
template <int D> whr_range to_whr_range(const nd_range<D> &space) {
  whr_range result = to_whr_range(space.get_global_range());
  bool empty = false, has_groups = true;
  for (int i = 0; i < D; i++) {
    result.local[i] = space.get_local_range()[D - 1 - i];
    empty |= result.global[i] == 0;
    has_groups &= result.local[i] != 0;
    // wherry-c++ counts on this where it sees `whr_sycl_shift`.
    if (space.get_offset()[D - 1 - i] > SIZE_MAX - result.global[i])
      raise(errc::nd_range, "the offset and the range of an nd_range overflow a size_t");
  }
  if (empty) return to_whr_range(space.get_global_range());
  if (!has_groups) raise(errc::nd_range, "the local range of an nd_range has a size of 0");
  return result;
}

/// The space of a `single_task`.
struct one_item {};
constexpr whr_range to_whr_range(one_item) { return {1, {1, 1, 1}, {1, 1, 1}, {}}; }

/// What accessors, reductions and streams need of a handler.
struct handler_access {
  static command_group &group(handler &cgh);
  static lone_launch &group(lone_launch &lone) { return lone; }
  static whr_queue *queue(handler &cgh) { return group(cgh).queue; }

  /// Records the access, and gives the buffer's address on the side where it happens.
  static void *require(handler &cgh, const whr_access &access, counted &owner) {
    return group(cgh).require(access, owner);
  }

  /// Gives an offset from `local_memory_base()`.
  static std::size_t reserve_local(handler &cgh, std::size_t size, std::size_t alignment) {
    return group(cgh).reserve_local(size, alignment);
  }

  /// Each aligned `marker` that the kernel or host task has captured becomes `address`.
  static void bind_placeholder(handler &cgh, std::uint64_t marker, void *address) {
    group(cgh).bind_placeholder(marker, address);
  }

  /// Device memory that lasts until the group's steps have run.
  static void *scratch(handler &cgh, std::size_t size) { return group(cgh).scratch(size); }

  static void keep_alive(handler &cgh, std::shared_ptr<const void> object) {
    group(cgh).add_host_work([kept = std::move(object)] { (void)kept; });
  }

  /// Host work that follows the group's action, as part of its event.
  static void after(handler &cgh, std::function<void()> work) {
    group(cgh).add_host_work(std::move(work));
  }

  /// A copy between the group's action and the work of `after`, which must be there too.
  static void copy_after(handler &cgh, void *destination, const void *source, std::size_t size) {
    group(cgh).copy_after(destination, source, size);
  }

  /// Throws if the group already has one. The `add` functions do not call it.
  static void begin_action(handler &cgh) { group(cgh).begin_action(); }

  static void add_copy(handler &cgh, void *destination, const void *source, std::size_t size) {
    group(cgh).add_copy(destination, source, size);
  }

  static void add_fill(handler &cgh, void *destination, const void *pattern,
                       std::size_t pattern_size, std::size_t count) {
    group(cgh).add_fill(destination, pattern, pattern_size, count);
  }

  /// A `Sink` is a handler or a `lone_launch`.
  template <class Name, class User, class Sink, class Body>
  [[gnu::always_inline]] WHR_SYCL_HIDDEN static void
  add_launch(Sink &cgh, const Body &body, const whr_range &space, bool padded = false) {
    whr_kernel *kernel;
    check(find_kernel<Name, User, Body>(&kernel));
    if (is_special<Name, User, Body, false>())
      return add_special_launch(group(cgh), kernel, std::addressof(body), sizeof body, space, 0,
                                padded);
    group(cgh).add_launch(kernel, std::addressof(body), sizeof body, space, 0);
  }

  /// The kernel gets the local memory that has been reserved so far.
  template <class Name, class User, class Sink, class Body>
  [[gnu::always_inline]] WHR_SYCL_HIDDEN static void add_group_launch(Sink &cgh, const Body &body,
                                                                      const whr_range &space) {
    whr_kernel *kernel;
    check(find_group_kernel<Name, User, Body>(&kernel));
    std::size_t local = group(cgh).local_size();
    local = local ? local + local_memory_slack : 1;
    if (is_special<Name, User, Body, true>())
      return add_special_launch(group(cgh), kernel, std::addressof(body), sizeof body, space, local,
                                false);
    group(cgh).add_launch(kernel, std::addressof(body), sizeof body, space, local);
  }

  // These begin the action, and wrap the user's function in a body.

  template <class Name, class Kernel, class Sink, int D, class Body>
  WHR_SYCL_HIDDEN static void launch_rounded(Sink &cgh, const range<D> &extent, const Body &body) {
    group(cgh).begin_action();
    whr_range space = to_whr_range(extent);
    check(whr_queue_round_range(group(cgh).queue, &space));
    add_launch<Name, Kernel>(cgh, body, space, true);
  }

  template <class Name, class Sink, int D, class Kernel>
  WHR_SYCL_HIDDEN static void launch(Sink &cgh, const range<D> &extent, const Kernel &kernel) {
    launch_rounded<Name, Kernel>(cgh, extent, range_body<Kernel, D>{kernel, extent});
  }

  template <class Name, class Sink, int D, class Kernel>
  WHR_SYCL_HIDDEN static void launch(Sink &cgh, const nd_range<D> &space, const Kernel &kernel) {
    group(cgh).begin_action();
    add_group_launch<Name, Kernel>(cgh, nd_range_body<Kernel, D>{kernel, space.get_offset()},
                                   to_whr_range(space));
  }

  template <class Name, class Sink, class Kernel>
  WHR_SYCL_HIDDEN static void launch(Sink &cgh, one_item, const Kernel &kernel) {
    group(cgh).begin_action();
    add_launch<Name, Kernel>(cgh, task_body<Kernel>{kernel}, to_whr_range(one_item()));
  }

  /// The group size that such a launch must have, or zeros.
  template <class Name, class User, class Body> WHR_SYCL_HIDDEN static range<3> required_group() {
    if (!is_special<Name, User, Body, true>()) return {0, 0, 0};
    whr_kernel *kernel;
    check(find_group_kernel<Name, User, Body>(&kernel));
    whr_kernel_info about = describe(whr_kernel_get_info, kernel);
    return {about.required_local[2], about.required_local[1], about.required_local[0]};
  }
};

} // namespace detail

class handler {
public:
  handler() = delete;
  handler(const handler &) = delete;
  handler &operator=(const handler &) = delete;

  void depends_on(const event &earlier) { earlier.add_to(group_.dependencies); }
  void depends_on(const std::vector<event> &earlier) {
    for (const event &each : earlier) depends_on(each);
  }

  template <class Name = detail::unnamed_kernel, class Kernel>
  WHR_SYCL_HIDDEN void single_task(const Kernel &kernel) {
    launch<Name>(detail::one_item(), kernel);
  }

  // One overload for each dimension, so that a number or a braced list converts.
#define WHR_SYCL_PARALLEL_FOR(D)                                                                   \
  template <class Name = detail::unnamed_kernel, class... Rest>                                    \
  WHR_SYCL_HIDDEN void parallel_for(range<D> extent, Rest &&...rest) {                             \
    if constexpr (sizeof...(Rest) == 1)                                                            \
      launch<Name>(extent, rest...);                                                               \
    else                                                                                           \
      detail::reduce<Name>(*this, extent, std::forward<Rest>(rest)...);                            \
  }                                                                                                \
  template <class Name = detail::unnamed_kernel, class Kernel>                                     \
  WHR_SYCL_DEPRECATED("add the offset in the kernel")                                              \
  WHR_SYCL_HIDDEN void parallel_for(range<D> extent, id<D> offset, Kernel &&kernel) {              \
    using Function = std::decay_t<Kernel>;                                                         \
    steps::launch_rounded<Name, Function>(                                                         \
        *this, extent, detail::offset_range_body<Function, D>{kernel, extent, offset});            \
  }
  WHR_SYCL_PARALLEL_FOR(1)
  WHR_SYCL_PARALLEL_FOR(2)
  WHR_SYCL_PARALLEL_FOR(3)
#undef WHR_SYCL_PARALLEL_FOR

  template <class Name = detail::unnamed_kernel, int D, class... Rest>
  WHR_SYCL_HIDDEN void parallel_for(nd_range<D> space, Rest &&...rest) {
    if constexpr (sizeof...(Rest) == 1)
      launch<Name>(space, rest...);
    else
      detail::reduce<Name>(*this, space, std::forward<Rest>(rest)...);
  }

  template <class Name = detail::unnamed_kernel, class Kernel, int D>
  WHR_SYCL_HIDDEN void parallel_for_work_group(range<D> groups, range<D> size,
                                               const Kernel &kernel) {
    launch_groups<Name, true>(groups, size, kernel);
  }
  template <class Name = detail::unnamed_kernel, class Kernel, int D>
  WHR_SYCL_HIDDEN void parallel_for_work_group(range<D> groups, const Kernel &kernel) {
    range<3> required =
        steps::required_group<Name, Kernel, detail::hierarchical_body<Kernel, D, false>>();
    launch_groups<Name, false>(groups, detail::choose_group<D>(group_.queue, required), kernel);
  }

  template <class T> void set_arg(int index, T &&value) {
    choices<T>().template set_arg<handler, std::decay_t<T>>(*this, index, value);
  }
  template <class... Ts> void set_args(Ts &&...values) {
    [[maybe_unused]] int index = 0;
    (set_arg(index++, values), ...);
  }

  template <class Bundle = kernel_bundle<bundle_state::executable>>
  void use_kernel_bundle(const kernel_bundle<bundle_state::executable> &bundle) {
    choices<Bundle>().use(detail::handles::of<Bundle>(bundle));
  }

  template <auto &SpecName>
  WHR_SYCL_HIDDEN void set_specialization_constant(detail::constant_t<SpecName> value) {
    choices<decltype(value)>().set(detail::constants::name_of<SpecName>(),
                                   detail::unpadded<decltype(value)>(value).get(), sizeof value);
  }
  template <auto &SpecName>
  WHR_SYCL_HIDDEN detail::constant_t<SpecName> get_specialization_constant() {
    detail::constant_t<SpecName> value = detail::constants::default_of<SpecName>();
    choices<decltype(value)>().get(detail::constants::name_of<SpecName>(), std::addressof(value));
    return value;
  }

  template <class Task> void host_task(Task &&task) {
    using Function = std::decay_t<Task>;
    group_.begin_action();
    if constexpr (std::is_invocable_v<Function &>) {
      group_.add_host_task<Function>(std::forward<Task>(task));
    } else {
      detail::interop_task<Function>::add(group_, std::forward<Task>(task));
    }
  }

  /// oneAPI's way to put a library's work on the queue. Here it is a host task.
  template <class Task> void ext_codeplay_enqueue_native_command(Task &&task) {
    host_task(std::forward<Task>(task));
  }

  void memcpy(void *destination, const void *source, std::size_t size) {
    group_.begin_action();
    group_.add_copy(destination, source, size);
  }
  template <class T> void copy(const T *source, T *destination, std::size_t count) {
    if (count > SIZE_MAX / sizeof(T))
      detail::raise(errc::invalid, "copy: the size overflows a size_t");
    memcpy(destination, source, count * sizeof(T));
  }
  void memset(void *destination, int value, std::size_t size) {
    fill(destination, static_cast<unsigned char>(value), size);
  }
  template <class T> void fill(void *destination, const T &pattern, std::size_t count) {
    group_.begin_action();
    group_.add_fill(destination, std::addressof(pattern), sizeof pattern, count);
  }

  /// Defined with the graphs.
  inline void ext_oneapi_graph(const detail::executable_graph &graph);

  // Hints, which SYCL allows to have no effect. Each is still a command, with its dependencies.
  void prefetch(const void *, std::size_t) { group_.begin_action(); }
  void mem_advise(const void *, std::size_t, int) { group_.begin_action(); }

  template <class Accessor> void require(const Accessor &placeholder) {
    detail::late<Accessor>::accessor_ops::require(*this, placeholder);
  }
  /// At least one of the two is an accessor.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): by value, so that an array decays
  template <class Source, class Destination> void copy(Source source, Destination destination) {
    detail::late<Source>::accessor_ops::copy(*this, source, destination);
  }
  template <class Accessor>
  void fill(Accessor destination, const typename Accessor::value_type &value) {
    detail::late<Accessor>::accessor_ops::fill(*this, destination, value);
  }
  template <class Accessor> void update_host(Accessor source) {
    detail::late<Accessor>::accessor_ops::update_host(*this, source);
  }

private:
  friend class queue;
  friend struct detail::handler_access;
  using steps = detail::handler_access;

  explicit handler(whr_queue *target) : group_(target) {}

  template <class Late> typename detail::late<Late>::choices &choices() {
    return group_.editor<typename detail::late<Late>::choices>();
  }

  event submit() {
    return event(detail::handles(), group_.submit(), std::move(group_.dependencies));
  }

  template <class Name, class Space, class Kernel>
  WHR_SYCL_HIDDEN void launch(const Space &space, const Kernel &kernel) {
    if constexpr (detail::is_kernel_object<Kernel>)
      choices<Kernel>().launch(kernel, detail::to_whr_range(space));
    else
      steps::launch<Name>(*this, space, kernel);
  }

  template <class Name, int D, class Kernel>
  WHR_SYCL_HIDDEN void launch(const nd_range<D> &space, const Kernel &kernel) {
    if constexpr (detail::is_kernel_object<Kernel>) {
      whr_range shifted = detail::to_whr_range(space);
      for (int i = 0; i < D; i++) shifted.offset[i] = space.get_offset()[D - 1 - i];
      choices<Kernel>().launch(kernel, shifted);
    } else {
      steps::launch<Name>(*this, space, kernel);
    }
  }

  template <class Name, bool Sized, int D, class Kernel>
  WHR_SYCL_HIDDEN void launch_groups(const range<D> &groups, const range<D> &size,
                                     const Kernel &kernel) {
    group_.begin_action();
    steps::add_group_launch<Name, Kernel>(*this,
                                          detail::hierarchical_body<Kernel, D, Sized>{kernel},
                                          detail::to_whr_range(detail::in_groups(groups, size)));
  }

  detail::command_group group_;
};

inline detail::command_group &detail::handler_access::group(handler &cgh) { return cgh.group_; }

} // namespace sycl
