// The drivers' handles out of SYCL's objects, and SYCL's objects over them.
#pragma once

#include <sycl/backend_traits.hpp>
#include <sycl/buffer.hpp>
#include <sycl/kernel.hpp>
#include <sycl/queue.hpp>

#include <vector>

namespace sycl {
namespace detail {

template <class Input> whr_native_desc desc_of(const Input &input) {
  return native_form<Input>::desc(input);
}

/// All is a template of the back end, so that only the programs that use it compile it.
template <backend Backend> struct natives {
  static constexpr const char *name = plugin_names[static_cast<int>(Backend)];

  /// Where a buffer's contents come from, and go back to.
  struct origin final : final_data {
    ~origin() override { whr_native_memory_destroy(memory); }
    void write(const buffer_state &source) override {
      mapping contents(source.host_access(WHR_ACCESS_READ));
      check(whr_native_memory_write(memory, contents.address()));
    }
    whr_native_memory *native(backend wanted) const override {
      if (wanted != Backend) raise(errc::backend_mismatch, "the buffer is of another back end");
      return memory;
    }

    whr_native_memory *memory = nullptr;
  };

  template <class Context> static whr_context *handle_of(const Context &owner) {
    expect_backend<Backend>(owner.get_backend());
    return handles::of(owner);
  }

  template <class Context, class Input>
  static event import_event(const Input &input, const Context &owner) {
    whr_native_desc desc = desc_of(input);
    whr_event *made;
    check(whr_event_import(handle_of(owner), &desc, &made));
    event result = handles::wrap<event>(made);
    ref_ptr<async_errors>(new async_errors(owner, {}))->leave_to(queue_of(result));
    return result;
  }

  template <class Context, class Native>
  static event import_event(const std::vector<Native> &inputs, const Context &owner) {
    handle_of(owner);
    if (inputs.empty()) return {};
    event first = import_event(inputs[0], owner);
    if (inputs.size() == 1) return first;
    wait_list all;
    all.add(handles::of(first));
    for (std::size_t i = 1; i < inputs.size(); i++)
      all.add(handles::of(import_event(inputs[i], owner)));
    whr_event *joined;
    check(whr_queue_barrier(queue_of(first), all.size(), all.begin(), &joined));
    return handles::wrap<event>(joined);
  }

  static whr_queue *queue_of(const event &imported) {
    whr_queue *own;
    check(whr_event_get_queue(handles::of(imported), &own));
    return own;
  }
};

constexpr whr_bundle_state state_of(bundle_state state) {
  return static_cast<whr_bundle_state>(WHR_BUNDLE_INPUT + static_cast<int>(state));
}

template <class T>
inline constexpr bool is_buffer = std::is_same_v<typename native_key<T>::type, any_buffer>;

} // namespace detail

/// On OpenCL the caller gets a reference, and releases it.
template <backend Backend, class T> backend_return_t<Backend, T> get_native(const T &object) {
  using namespace detail;
  using Native = backend_return_t<Backend, T>;
  constexpr std::uint64_t retain = WHR_NATIVE_RETAIN;
  if constexpr (is_buffer<T>) {
    buffer_state &state = *buffer_access::state(object).get();
    whr_native_memory *memory = state.destination ? state.destination->native(Backend) : nullptr;
    if (!memory)
      raise(errc::feature_not_supported, "get_native: the buffer is not from make_buffer. Use "
                                         "interop_handle::get_native_mem in a host task");
    state.deliver();
    return native_of<Native>(whr_native_memory_get_native, memory, retain);
  } else {
    auto *handle = handles::of(object);
    if (handle) expect_backend<Backend>(object.get_backend());
    if constexpr (std::is_same_v<T, platform>) {
      return native_of<Native>(whr_platform_get_native, handle);
    } else if constexpr (std::is_same_v<T, device>) {
      return native_of<Native>(whr_device_get_native, handle, retain);
    } else if constexpr (std::is_same_v<T, context>) {
      return native_of<Native>(whr_context_get_native, handle, retain);
    } else if constexpr (std::is_same_v<T, queue>) {
      return native_of<Native>(whr_queue_get_native, handle, retain);
    } else if constexpr (std::is_same_v<T, event>) {
      return handle ? native_of<Native>(whr_event_get_native, handle, retain) : Native();
    } else if constexpr (std::is_same_v<T, kernel>) {
      return native_of<Native>(whr_kernel_get_native, handle, nullptr, retain);
    } else {
      std::size_t count;
      check(whr_bundle_get_native(handle, 0, 0, nullptr, &count));
      std::vector<decltype(desc_of(typename Native::value_type()).handle)> found(count);
      Native programs(count);
      check(whr_bundle_get_native(handle, retain, count, found.data(), &count));
      for (std::size_t i = 0; i < count; i++)
        programs[i] = static_cast<typename Native::value_type>(found[i]);
      return programs;
    }
  }
}

template <backend Backend> platform make_platform(const backend_input_t<Backend, platform> &input) {
  whr_platform *found;
  detail::check(
      whr_platform_import(detail::natives<Backend>::name, detail::desc_of(input).handle, &found));
  return detail::handles::wrap<platform>(found);
}

template <backend Backend> device make_device(const backend_input_t<Backend, device> &input) {
  whr_device *found;
  detail::check(
      whr_device_import(detail::natives<Backend>::name, detail::desc_of(input).handle, &found));
  return detail::handles::wrap<device>(found);
}

template <backend Backend>
context make_context(const backend_input_t<Backend, context> &input,
                     const async_handler &on_error = {}) {
  whr_native_desc desc = detail::desc_of(input);
  detail::ref_ptr<detail::context_state> state(new detail::context_state(on_error, {}));
  detail::check(whr_context_import(detail::natives<Backend>::name, &desc, &state->handle));
  return detail::handles::wrap<context>(std::move(state));
}

template <backend Backend, class Queue = queue>
Queue make_queue(const backend_input_t<Backend, queue> &input, const context &owner,
                 const async_handler &on_error = {}) {
  using namespace detail;
  using sycl::property::queue::enable_profiling, sycl::property::queue::in_order;
  whr_native_desc desc = desc_of(input);
  shared_handle<whr_queue, whr_queue_retain, whr_queue_release> made;
  check(whr_queue_import(natives<Backend>::handle_of(owner), &desc, made.out()));
  whr_queue_info about = describe(whr_queue_get_info, made.get());
  property_list properties;
  if (!(about.flags & WHR_QUEUE_OUT_OF_ORDER))
    properties = about.flags & WHR_QUEUE_PROFILING ? property_list(in_order(), enable_profiling())
                                                   : in_order();
  else if (about.flags & WHR_QUEUE_PROFILING)
    properties = enable_profiling();
  return handles::wrap<Queue>(ref_ptr<queue_state>(new queue_state(
      owner, handles::wrap<device>(about.device), on_error, properties, made.get())));
}

template <backend Backend>
event make_event(const backend_input_t<Backend, event> &input, const context &owner) {
  return detail::natives<Backend>::import_event(input, owner);
}

/// Waits for `available`. The buffer is a copy, which its destructor writes back.
template <backend Backend, class T, int Dimensions = 1,
          class AllocatorT = buffer_allocator<std::remove_const_t<T>>>
buffer<T, Dimensions, AllocatorT>
make_buffer(const backend_input_t<Backend, buffer<T, Dimensions, AllocatorT>> &input,
            const context &owner, const event &available = {}) {
  using namespace detail;
  static_assert(Dimensions == 1, "make_buffer makes buffers of one dimension");
  whr_native_desc desc = desc_of(input);
  auto *source = new typename natives<Backend>::origin;
  ref_ptr<final_data> destination(source);
  std::size_t size;
  check(
      whr_native_memory_import(natives<Backend>::handle_of(owner), &desc, &source->memory, &size));
  if (size % sizeof(T))
    raise(errc::invalid,
          "make_buffer: " + std::to_string(size) + " bytes are no whole number of elements");
  buffer<T, Dimensions, AllocatorT> result{range<1>(size / sizeof(T))};
  buffer_state &state = *buffer_access::state(result).get();
  available.wait();
  check(whr_native_memory_read(source->memory,
                               mapping(state.host_access(WHR_ACCESS_OVERWRITE)).address()));
  state.destination = std::move(destination);
  return result;
}

template <backend Backend, bundle_state State>
kernel_bundle<State> make_kernel_bundle(const backend_input_t<Backend, kernel_bundle<State>> &input,
                                        const context &owner) {
  static_assert(State != bundle_state::ext_oneapi_source,
                "a driver's program is past source state");
  whr_native_desc desc = detail::desc_of(input);
  whr_bundle *made;
  whr_status status = whr_bundle_import(detail::natives<Backend>::handle_of(owner), &desc,
                                        detail::state_of(State), &made);
  if (status == WHR_ERROR_DRIVER) detail::raise(errc::invalid, whr_last_error());
  detail::check(status);
  return detail::bundles::adopt<State>(owner, made);
}

template <backend Backend, class Kernel = kernel, bundle_state State = bundle_state::executable>
Kernel make_kernel(const backend_input_t<Backend, kernel> &input, const context &owner) {
  whr_native_desc desc = detail::desc_of(input);
  detail::shared_handle<whr_kernel, whr_kernel_retain, whr_kernel_release> made;
  detail::check(whr_kernel_import(detail::natives<Backend>::handle_of(owner), &desc, made.out()));
  whr_bundle *built = detail::describe(whr_kernel_get_info, made.get()).bundle;
  whr_bundle_retain(built);
  kernel_bundle<State> bundle = detail::bundles::adopt<State>(owner, built);
  return detail::handles::wrap<Kernel>(bundle, std::exchange(*made.out(), nullptr));
}

} // namespace sycl
