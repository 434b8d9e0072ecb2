// What a command group can choose about its launch: a bundle, values of specialization constants,
// or a kernel object with its arguments. All of it is applied when the group is submitted.
#pragma once

#include <sycl/detail/accessor_ops.hpp>
#include <sycl/kernel.hpp>
#include <sycl/local_accessor.hpp>

#include <cstring>
#include <string>

namespace sycl::detail {

template <class T> inline constexpr bool is_local_accessor = false;
template <class T, int D> inline constexpr bool is_local_accessor<local_accessor<T, D>> = true;
template <class T, int D, access_mode Mode, access::placeholder Placeholder>
inline constexpr bool is_local_accessor<accessor<T, D, Mode, target::local, Placeholder>> = true;

/// Whether the header launches it for its own ends, as a reduction's second pass. Its name is then
/// that of an `entry` whose name, or else whose functor, is in this namespace.
inline bool is_internal_kernel(const char *name) noexcept {
  auto skip = [&name](const char *prefix) {
    std::size_t size = std::strlen(prefix);
    return std::strncmp(name, prefix, size) == 0 && (name += size);
  };
  if (!skip("_ZTSN4sycl6detail5entryI")) return false;
  skip("NS0_14unnamed_kernelE");
  return skip("NS0_");
}

/// A template, so that only programs that choose compile it.
template <class Group> class basic_launch_choices final : public launch_editor {
public:
  basic_launch_choices(Group &group, arena &memory) : group_(group), memory_(memory) {}
  ~basic_launch_choices() override {
    for (whr_kernel *each : kernels_) whr_kernel_release(each);
    whr_bundle_release(bundle_);
  }

  void use(whr_bundle *bundle) {
    if (constants_.size)
      raise(errc::invalid, "use_kernel_bundle: the command group has set a specialization "
                           "constant; set it in the input bundle instead");
    if (describe(whr_bundle_get_info, bundle).context != place().context)
      raise(errc::invalid, "use_kernel_bundle: the bundle's context is not the queue's");
    whr_bundle_retain(bundle);
    whr_bundle_release(std::exchange(bundle_, bundle));
  }

  void set(constant_name id, const void *value, std::size_t size) {
    const void *kept = memory_.copy(value, size);
    constant_value *earlier = find(id);
    (earlier ? *earlier : constants_.add(memory_)) = {id, kept, size};
  }

  /// Leaves `value` alone if none was set.
  void get(constant_name id, void *value) const {
    if (const constant_value *set = find(id)) std::memcpy(value, set->data, set->size);
  }

  template <class Handler, class T> void set_arg(Handler &cgh, int index, const T &value) {
    constexpr int most = 1 << 16;
    if (index < 0 || index >= most)
      raise(errc::kernel_argument, "set_arg: no kernel has an argument " + std::to_string(index));
    whr_arg arg = to_arg(cgh, value);
    while (args_.size <= static_cast<std::size_t>(index)) args_.add(memory_) = {};
    args_.begin()[index] = arg;
  }

  template <class Kernel> void launch(const Kernel &object, const whr_range &space) {
    if (kernels::is_of_program(object))
      raise(errc::invalid, "a kernel object that is a lambda or function object cannot be "
                           "launched: launch that itself, after use_kernel_bundle");
    if (handles::of(object.get_context()) != place().context)
      raise(errc::invalid, "the kernel's context is not the queue's");
    if (!kernels::runs_on(object, place().device))
      raise(errc::kernel_not_supported, "the kernel's bundle does not have it for this device");
    group_.begin_action();
    object_.range = space;
    whr_kernel_retain(object_.kernel = keep() = handles::of(object));
  }

  void edit() override {
    if (object_.kernel) return add_object();
    for (const whr_step &step : group_.steps()) {
      if (step.kind != WHR_STEP_LAUNCH) continue;
      whr_kernel *&kernel = const_cast<whr_launch *>(step.as.launch)->kernel;
      whr_kernel_info about = describe(whr_kernel_get_info, kernel);
      if (is_internal_kernel(about.name)) continue;
      if (bundle_) kernel = from_bundle(kernel, about);
      if (constants_.size) kernel = specialized(kernel, about);
    }
  }

private:
  struct constant_value {
    constant_name id;
    const void *data;
    std::size_t size;
  };

  whr_queue_info place() const { return describe(whr_queue_get_info, group_.queue); }

  /// A place for a reference that lasts until the group has been submitted.
  whr_kernel *&keep() { return kernels_.add(memory_) = nullptr; }

  constant_value *find(constant_name id) const {
    if (bundle_)
      raise(errc::invalid, "the command group uses a kernel bundle, so its specialization "
                           "constants are the bundle's");
    for (constant_value &each : constants_)
      if (each.id.scope == id.scope && std::strcmp(each.id.text, id.text) == 0) return &each;
    return nullptr;
  }

  template <class Handler, class T> whr_arg to_arg(Handler &cgh, const T &value) {
    if constexpr (is_local_accessor<T>) {
      return whr_arg_local(value.byte_size());
    } else if constexpr (is_accessor<T>) {
      // As in OpenCL, the kernel gets the whole buffer whatever the accessor's offset.
      const auto &window = accessor_access::where(value);
      constexpr std::size_t size = sizeof(typename T::value_type);
      void *first = value.is_placeholder() ? require(cgh, window, size, false) : window.first_;
      return whr_arg_pointer(first ? static_cast<char *>(first) - window.skipped() * size : first);
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      return whr_arg_pointer(const_cast<const void *>(static_cast<const volatile void *>(value)));
    } else {
      return whr_arg_value(memory_.copy(std::addressof(value), sizeof value), sizeof value);
    }
  }

  void add_object() {
    for (const whr_arg &each : args_)
      if (!each.kind)
        raise(errc::kernel_argument,
              "the kernel's argument " + std::to_string(&each - args_.begin()) + " was not set");
    object_.arg_count = args_.size;
    object_.args = args_.begin();
    group_.add_step(WHR_STEP_LAUNCH).as.launch = &object_;
  }

  whr_kernel *from_bundle(whr_kernel *kernel, const whr_kernel_info &about) {
    if (!whr_bundle_has_kernel(bundle_, kernel, place().device))
      raise(errc::kernel_not_supported,
            std::string("the command group's bundle does not have, for this device, the kernel ") +
                about.readable_name);
    whr_kernel *&built = keep();
    check(whr_bundle_get_kernel_of(bundle_, kernel, &built));
    return built;
  }

  whr_kernel *specialized(whr_kernel *kernel, const whr_kernel_info &about) {
    auto *values =
        static_cast<whr_constant *>(memory_.take(constants_.size * sizeof(whr_constant)));
    std::size_t count = 0;
    for (const constant_value &each : constants_) {
      whr_image *image = nullptr;
      if (whr_unit *scope = each.id.scope) {
        if (!scope->data) continue;
        check(whr_unit_get_image(scope, &image));
        // The linker may have kept another source's copy of an inline kernel.
        if (image != about.image && whr_unit_launches(scope, kernel)) image = about.image;
      }
      values[count++] = {sizeof(whr_constant),
                         each.id.text,
                         0,
                         WHR_CONSTANT_OPTIONAL,
                         each.data,
                         each.size,
                         image};
    }
    whr_kernel *&made = keep();
    check(whr_kernel_specialize(kernel, count, values, &made));
    return made;
  }

  Group &group_;
  arena &memory_;
  whr_bundle *bundle_ = nullptr; ///< retained
  whr_launch object_ = sized<whr_launch>();
  arena_list<constant_value, 4> constants_;
  arena_list<whr_arg, 8> args_;
  arena_list<whr_kernel *, 2> kernels_; ///< retained
};

} // namespace sycl::detail
