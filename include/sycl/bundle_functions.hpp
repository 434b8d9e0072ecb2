// Getting, compiling, linking and joining bundles of the program's kernels.
#pragma once

#include <sycl/kernel_bundle.hpp>
#include <sycl/property_list.hpp>

#include <string>
#include <type_traits>
#include <vector>

namespace sycl {
namespace detail {

/// The devices of a call, each once, as the C API takes them.
template <class Handle = whr_device> struct device_set : std::vector<Handle *> {
  /// Each, or an ancestor of it, must be among `allowed`, which is called `where`.
  device_set(const std::vector<device> &devices, const std::vector<device> &allowed,
             const char *where) {
    if (devices.empty()) raise(errc::invalid, "a bundle needs at least one device");
    for (const device &each : devices) {
      whr_device *within = handles::of(each);
      while (within && !contains(allowed, handles::wrap<device>(within)))
        within = describe(whr_device_get_info, within).parent;
      if (!within)
        raise(errc::invalid, std::string("the device '") +
                                 describe(whr_device_get_info, handles::of(each)).name +
                                 "' is not one of " + where);
      if (!contains(*this, handles::of(each))) this->push_back(handles::of(each));
    }
  }
  device_set(const std::vector<device> &devices, const context &owner)
      : device_set(devices, owner.get_devices(), "the context") {}

  template <class List, class Item> static bool contains(const List &list, const Item &item) {
    for (const auto &each : list)
      if (each == item) return true;
    return false;
  }

  bool can_run(const kernel_id &id) const {
    for (Handle *each : *this)
      if (runs_on(id, handles::wrap<device>(each))) return true;
    return false;
  }

  bool can_have(bundle_state state) const {
    aspect needed = state == bundle_state::input ? aspect::online_compiler : aspect::online_linker;
    for (Handle *each : *this)
      if (state != bundle_state::executable && !handles::wrap<device>(each).has(needed))
        return false;
    return true;
  }

  whr_build_desc build_desc() const {
    auto desc = sized<whr_build_desc>();
    desc.device_count = this->size();
    desc.devices = this->data();
    return desc;
  }
};

/// Makes bundles in `State`. The other parameters only defer the compiling of what uses them.
template <bundle_state State, class Device = whr_device, class Id = kernel_id,
          bundle_state Input = bundle_state::input>
struct bundle_maker {
  using bundle = kernel_bundle<State>;
  using devices = device_set<Device>;
  using ids = std::vector<Id>;
  using input = kernel_bundle<Input>;

  static ids all_for(const devices &targets) {
    ids found;
    for (kernel_id &each : list_ids<Id>(nullptr))
      if (targets.can_run(each)) found.push_back(std::move(each));
    return found;
  }

  static bundle of(const context &owner, const devices &targets, const ids &wanted) {
    static_assert(State != bundle_state::ext_oneapi_source,
                  "a source bundle comes from create_kernel_bundle_from_source");
    if (!targets.can_have(State))
      raise(errc::invalid, "get_kernel_bundle: a device has no online compiler or linker");
    std::vector<whr_kernel *> kernels;
    for (const kernel_id &id : wanted) {
      if (!targets.can_run(id))
        raise(errc::invalid, std::string("get_kernel_bundle: none of the devices can run ") +
                                 id.get_name() + ": " + whr_last_error());
      for (whr_kernel *each : entries(id)) kernels.push_back(each);
    }
    whr_bundle_desc desc = {sizeof desc, targets.size(), targets.data(), 0,
                            nullptr,     kernels.size(), kernels.data()};
    shared_handle<whr_bundle, whr_bundle_retain, whr_bundle_release> first;
    check(whr_bundle_create(handles::of(owner), &desc, first.out()));
    whr_bundle *last = nullptr;
    if (State == bundle_state::input) std::swap(last, *first.out());
    if (State == bundle_state::object) check(whr_bundle_compile(first.get(), nullptr, &last));
    if (State == bundle_state::executable) check(whr_bundle_build(first.get(), nullptr, &last));
    bundle made = bundles::begin<State>(owner, last);
    for (const kernel_id &id : wanted) add_once(made, {id, 0, 0});
    return made;
  }

  static void add_once(const bundle &to, const image_content &image) {
    for (const auto &each : to)
      if (bundles::content(each).same_code(image)) return;
    if (!handles::of(image.id) || to.has_kernel(image.id)) bundles::add(to, image);
  }

  /// Takes over `owned`, which the C API has made of `count` bundles.
  template <bundle_state From>
  static bundle derive(const kernel_bundle<From> *from, std::size_t count, whr_bundle *owned) {
    bundle made = bundles::begin<State>(from->get_context(), owned);
    for (std::size_t i = 0; i < count; i++)
      for (const auto &image : from[i]) add_once(made, bundles::content(image));
    return made;
  }

  template <bundle_state From>
  static std::vector<whr_bundle *> handles_of(const std::vector<kernel_bundle<From>> &all) {
    std::vector<whr_bundle *> result;
    for (const auto &each : all) {
      if (each.get_context() != all[0].get_context())
        raise(errc::invalid, "the bundles belong to different contexts");
      result.push_back(handles::of(each));
    }
    return result;
  }

  static bundle translate(const input &from, const std::vector<device> &targets) {
    devices chosen(targets, detail::bundles::devices(from), "the bundle");
    whr_build_desc desc = chosen.build_desc();
    whr_bundle *made;
    check((State == bundle_state::object ? whr_bundle_compile : whr_bundle_build)(handles::of(from),
                                                                                  &desc, &made));
    return derive(&from, 1, made);
  }

  /// `targets` is null for all that the bundles have in common.
  template <class Objects>
  static bundle link(const Objects &all, const std::vector<device> *targets) {
    if (all.empty()) raise(errc::invalid, "link needs at least one bundle");
    std::vector<whr_bundle *> objects = handles_of(all);
    std::vector<device> common;
    for (const device &each : detail::bundles::devices(all[0])) {
      bool in_all = true;
      for (const auto &object : all)
        in_all &= devices::contains(detail::bundles::devices(object), each);
      if (in_all) common.push_back(each);
    }
    devices chosen(targets ? *targets : common, common, "every bundle");
    whr_build_desc desc = chosen.build_desc();
    whr_bundle *made;
    check(whr_bundle_link(objects.size(), objects.data(), &desc, &made));
    return derive(all.data(), all.size(), made);
  }
};

template <class Selector, bundle_state State>
using if_image_selector =
    std::enable_if_t<std::is_invocable_v<Selector &, const device_image<State> &>, int>;

} // namespace detail

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices,
                                       const std::vector<kernel_id> &ids) {
  return detail::bundle_maker<State>::of(owner, {devices, owner}, ids);
}

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  using maker = detail::bundle_maker<State>;
  typename maker::devices targets(devices, owner);
  return maker::of(owner, targets, maker::all_for(targets));
}

template <bundle_state State, class Selector, detail::if_image_selector<Selector, State> = 0>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices,
                                       Selector selector) {
  using maker = detail::bundle_maker<State>;
  typename maker::devices targets(devices, owner);
  typename maker::ids chosen;
  for (const auto &id : maker::all_for(targets)) {
    const auto image = detail::handles::wrap<device_image<State>>(detail::image_content{id, 0, 0});
    if (selector(image)) chosen.push_back(id);
  }
  return maker::of(owner, targets, chosen);
}

template <bundle_state State> kernel_bundle<State> get_kernel_bundle(const context &owner) {
  return get_kernel_bundle<State>(owner, owner.get_devices());
}

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
  return get_kernel_bundle<State>(owner, owner.get_devices(), ids);
}

template <bundle_state State, class Selector, detail::if_image_selector<Selector, State> = 0>
kernel_bundle<State> get_kernel_bundle(const context &owner, Selector selector) {
  return get_kernel_bundle<State>(owner, owner.get_devices(), selector);
}

template <class KernelName, bundle_state State>
WHR_SYCL_PER_SOURCE kernel_bundle<State> get_kernel_bundle(const context &owner,
                                                           const std::vector<device> &devices) {
  return detail::bundle_maker<State>::of(owner, {devices, owner}, {get_kernel_id<KernelName>()});
}

template <class KernelName, bundle_state State>
WHR_SYCL_PER_SOURCE kernel_bundle<State> get_kernel_bundle(const context &owner) {
  return get_kernel_bundle<KernelName, State>(owner, owner.get_devices());
}

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices,
                       const std::vector<kernel_id> &ids) {
  using maker = detail::bundle_maker<State>;
  typename maker::devices targets(devices, owner);
  const typename maker::ids &wanted = ids;
  for (const auto &id : wanted)
    if (!targets.can_run(id)) return false;
  return targets.can_have(State);
}

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  using maker = detail::bundle_maker<State>;
  typename maker::devices targets(devices, owner);
  return targets.can_have(State) && !maker::all_for(targets).empty();
}

template <bundle_state State> bool has_kernel_bundle(const context &owner) {
  return has_kernel_bundle<State>(owner, owner.get_devices());
}

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
  return has_kernel_bundle<State>(owner, owner.get_devices(), ids);
}

template <class KernelName, bundle_state State>
WHR_SYCL_PER_SOURCE bool has_kernel_bundle(const context &owner,
                                           const std::vector<device> &devices) {
  return has_kernel_bundle<State>(owner, devices, {get_kernel_id<KernelName>()});
}

template <class KernelName, bundle_state State>
WHR_SYCL_PER_SOURCE bool has_kernel_bundle(const context &owner) {
  return has_kernel_bundle<KernelName, State>(owner, owner.get_devices());
}

template <bundle_state State, std::enable_if_t<State != bundle_state::ext_oneapi_source, int> = 0>
kernel_bundle<State> join(const std::vector<kernel_bundle<State>> &bundles) {
  using maker = detail::bundle_maker<State>;
  if (bundles.empty()) {
    context any = detail::handles::wrap<context>(platform());
    return maker::of(any, {any.get_devices(), any}, {});
  }
  std::vector<whr_bundle *> parts = maker::handles_of(bundles);
  std::vector<device> devices = detail::bundles::devices(bundles[0]);
  for (const auto &each : bundles)
    if (typename maker::devices(detail::bundles::devices(each), devices, "every bundle").size() !=
        devices.size())
      detail::raise(errc::invalid, "join: the bundles are for different devices");
  whr_bundle *made;
  detail::check(whr_bundle_join(parts.size(), parts.data(), &made));
  return maker::derive(bundles.data(), bundles.size(), made);
}

#define WHR_SYCL_TRANSLATION(name, To)                                                             \
  template <bundle_state State = bundle_state::To>                                                 \
  kernel_bundle<State> name(const kernel_bundle<bundle_state::input> &bundle,                      \
                            const std::vector<device> &devices, const property_list & = {}) {      \
    return detail::bundle_maker<State>::translate(bundle, devices);                                \
  }                                                                                                \
  template <bundle_state State = bundle_state::To>                                                 \
  kernel_bundle<State> name(const kernel_bundle<bundle_state::input> &bundle,                      \
                            const property_list & = {}) {                                          \
    const typename detail::bundle_maker<State>::input &from = bundle;                              \
    return detail::bundle_maker<State>::translate(from, detail::bundles::devices(from));           \
  }
WHR_SYCL_TRANSLATION(compile, object)
WHR_SYCL_TRANSLATION(build, executable)
#undef WHR_SYCL_TRANSLATION

template <bundle_state State = bundle_state::executable>
kernel_bundle<State> link(const std::vector<kernel_bundle<bundle_state::object>> &bundles,
                          const std::vector<device> &devices, const property_list & = {}) {
  return detail::bundle_maker<State>::link(bundles, &devices);
}

template <bundle_state State = bundle_state::executable>
kernel_bundle<State> link(const std::vector<kernel_bundle<bundle_state::object>> &bundles,
                          const property_list & = {}) {
  return detail::bundle_maker<State>::link(bundles, nullptr);
}

template <bundle_state State = bundle_state::executable, bundle_state From = bundle_state::object>
kernel_bundle<State> link(const kernel_bundle<bundle_state::object> &bundle,
                          const std::vector<device> &devices, const property_list & = {}) {
  return detail::bundle_maker<State>::link(std::vector<kernel_bundle<From>>(1, bundle), &devices);
}

template <bundle_state State = bundle_state::executable, bundle_state From = bundle_state::object>
kernel_bundle<State> link(const kernel_bundle<bundle_state::object> &bundle,
                          const property_list & = {}) {
  return detail::bundle_maker<State>::link(std::vector<kernel_bundle<From>>(1, bundle), nullptr);
}

} // namespace sycl
