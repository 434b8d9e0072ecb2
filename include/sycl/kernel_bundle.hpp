// Kernel bundles, and the device images in them. The functions that make bundles are in
// bundle_functions.hpp.
#pragma once

#include <sycl/context.hpp>
#include <sycl/detail/bundle_fwd.hpp>
#include <sycl/kernel_id.hpp>
#include <sycl/specialization_id.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace sycl {
namespace detail {

/// What a device image is: one kernel of the program, or all the code of one run-time source.
struct image_content {
  kernel_id id;         ///< without a handle for the second
  std::uint64_t image;  ///< for the second, the id of a `whr_image`
  std::uint64_t values; ///< a hash of the specialization constants that were set

  bool same_code(const image_content &other) const noexcept {
    return id == other.id && image == other.image;
  }
};

template <bundle_state State> struct bundle_data final : self_counted<bundle_data<State>> {
  bundle_data(const context &of, whr_bundle *owned) noexcept : owner(of), handle(owned) {}
  ~bundle_data() { whr_bundle_release(handle); }

  const context owner;
  whr_bundle *const handle;
  std::vector<device_image<State>> images;
};

/// For the functions that make bundles, those of extensions included.
struct bundles {
  template <class Image> static auto &content(Image &image) noexcept { return image.content_; }
  template <bundle_state State>
  static bundle_data<State> &data(const kernel_bundle<State> &bundle) noexcept {
    return *bundle.data_.get();
  }

  /// Unlike `get_devices`, which the specification makes noexcept, it can run out of memory.
  template <class Bundle, class Devices = std::vector<device>>
  static Devices devices(const Bundle &bundle) {
    Devices all;
    whr_bundle_info info = bundle.about();
    all.reserve(info.device_count);
    for (std::size_t i = 0; i < info.device_count; i++)
      all.push_back(handles::wrap<device>(info.devices[i]));
    return all;
  }

  /// Takes over `owned`. The bundle has no device images until they are added.
  template <bundle_state State>
  static kernel_bundle<State> begin(const context &of, whr_bundle *owned) {
    shared_handle<whr_bundle, whr_bundle_retain, whr_bundle_release> guard(owned);
    ref_ptr<bundle_data<State>> made(new bundle_data<State>(of, owned));
    *guard.out() = nullptr;
    return handles::wrap<kernel_bundle<State>>(std::move(made));
  }

  template <bundle_state State>
  static void add(const kernel_bundle<State> &to, const image_content &image) {
    data(to).images.push_back(handles::wrap<device_image<State>>(image));
  }

  /// Takes over a bundle of the C API that holds no kernel of the program's own.
  template <bundle_state State>
  static kernel_bundle<State> adopt(const context &of, whr_bundle *owned) {
    kernel_bundle<State> made = begin<State>(of, owned);
    whr_bundle_info about = describe(whr_bundle_get_info, owned);
    kernel_id none = handles::wrap<kernel_id>(static_cast<whr_kernel_id *>(nullptr));
    for (std::size_t i = 0; i < about.image_count; i++)
      add(made, {none, describe(whr_image_get_info, about.images[i]).id, 0});
    if (!about.image_count) add(made, {none, ~reinterpret_cast<std::uintptr_t>(owned), 0});
    return made;
  }

  /// The first of the id's entries that the bundle has for `target`, which may be null.
  static whr_kernel *entry_in(whr_bundle *bundle, const kernel_id &id,
                              whr_device *target) noexcept {
    for (whr_kernel *each : entries(id))
      if (whr_bundle_has_kernel(bundle, each, target)) return each;
    return nullptr;
  }
};

/// A specialization constant as a bundle of the C API knows it.
struct bundle_constant : whr_constant {
  template <class T>
  bundle_constant(constant_name which, const T *value) : whr_constant(sized<whr_constant>()) {
    name = which.text;
    flags = WHR_CONSTANT_OPTIONAL;
    data = value;
    size = sizeof(T);
    if (!which.scope) return;
    if (which.scope->data) {
      check(whr_unit_get_image(which.scope, &image));
    } else {
      // No kernel can read it, and it must not be taken for another source's.
      unique = name + ('@' + std::to_string(reinterpret_cast<std::uintptr_t>(which.scope)));
      name = unique.c_str();
    }
  }
  bundle_constant(const bundle_constant &) = delete;

  std::string unique;
};

} // namespace detail

template <bundle_state State> class device_image {
public:
  device_image() = delete;

  friend bool operator==(const device_image &a, const device_image &b) noexcept {
    return a.content_.same_code(b.content_) && a.content_.values == b.content_.values;
  }
  friend bool operator!=(const device_image &a, const device_image &b) noexcept {
    return !(a == b);
  }

  bool has_kernel(const kernel_id &id) const noexcept { return content_.id == id; }
  bool has_kernel(const kernel_id &id, const device &target) const noexcept {
    return has_kernel(id) && detail::runs_on(id, target);
  }

private:
  friend struct detail::handles;
  friend struct detail::bundles;

  device_image(detail::handles, detail::image_content content) : content_(std::move(content)) {}

  detail::image_content content_;
};

template <bundle_state State> class kernel_bundle {
  template <bundle_state Own, bundle_state Wanted>
  using only_if = std::enable_if_t<Own == Wanted, int>;
  template <bundle_state Own>
  using unless_source = std::enable_if_t<Own != bundle_state::ext_oneapi_source, int>;

public:
  using device_image_iterator = const device_image<State> *;

  kernel_bundle() = delete;

  friend bool operator==(const kernel_bundle &a, const kernel_bundle &b) noexcept {
    return a.handle() == b.handle() || (a.handle() && b.handle() && a.has_same_content(b));
  }
  friend bool operator!=(const kernel_bundle &a, const kernel_bundle &b) noexcept {
    return !(a == b);
  }

  bool empty() const noexcept { return data_->images.empty(); }
  backend get_backend() const noexcept { return data_->owner.get_backend(); }
  context get_context() const noexcept { return data_->owner; }
  std::vector<device> get_devices() const noexcept { return detail::bundles::devices(*this); }

  bool has_kernel(const kernel_id &id) const noexcept {
    return detail::bundles::entry_in(handle(), id, nullptr);
  }
  bool has_kernel(const kernel_id &id, const device &target) const noexcept {
    return detail::bundles::entry_in(handle(), id, detail::handles::of(target));
  }
  template <class KernelName> WHR_SYCL_PER_SOURCE bool has_kernel() const noexcept {
    return has_named<KernelName>(nullptr);
  }
  template <class KernelName>
  WHR_SYCL_PER_SOURCE bool has_kernel(const device &target) const noexcept {
    return has_named<KernelName>(detail::handles::of(target));
  }

  std::vector<kernel_id> get_kernel_ids() const {
    std::vector<kernel_id> ids;
    for (const device_image<State> &each : *this) {
      const kernel_id &id = detail::bundles::content(each).id;
      if (detail::handles::of(id)) ids.push_back(id);
    }
    return ids;
  }

  template <bundle_state S = State, only_if<S, bundle_state::executable> = 0, class Kernel = kernel>
  Kernel get_kernel(const kernel_id &id) const {
    whr_kernel *entry = detail::bundles::entry_in(handle(), id, nullptr), *built;
    if (!entry)
      detail::raise(errc::invalid, std::string("get_kernel: the bundle lacks ") + id.get_name());
    detail::check(whr_bundle_get_kernel_of(handle(), entry, &built));
    return detail::handles::wrap<Kernel>(*this, built, true);
  }
  template <class KernelName, bundle_state S = State, only_if<S, bundle_state::executable> = 0,
            class Kernel = kernel>
  WHR_SYCL_PER_SOURCE Kernel get_kernel() const {
    return get_kernel(get_kernel_id<KernelName>());
  }

  template <bundle_state S = State, unless_source<S> = 0>
  bool ext_oneapi_has_kernel(const std::string &name) const {
    whr_kernel *found;
    whr_status status = whr_bundle_find_kernel(handle(), name.c_str(), &found);
    return status == WHR_OK || status == WHR_ERROR_AMBIGUOUS_KERNEL;
  }
  template <bundle_state S = State, only_if<S, bundle_state::executable> = 0, class Kernel = kernel>
  Kernel ext_oneapi_get_kernel(const std::string &name) const {
    whr_kernel *built;
    detail::check(whr_bundle_get_kernel_of(handle(), find_named(name), &built));
    return detail::handles::wrap<Kernel>(*this, built);
  }
  template <bundle_state S = State, unless_source<S> = 0>
  std::string ext_oneapi_get_raw_kernel_name(const std::string &name) const {
    return detail::describe(whr_kernel_get_info, find_named(name)).name;
  }

  bool contains_specialization_constants() const noexcept { return about().has_constants; }
  /// Each set of values is compiled into the code.
  bool native_specialization_constant() const noexcept { return about().has_constants; }

  template <auto &SpecName> WHR_SYCL_HIDDEN bool has_specialization_constant() const noexcept {
    bool used = false;
    try {
      detail::bundle_constant constant(detail::constants::name_of<SpecName>(),
                                       &detail::constants::default_of<SpecName>());
      whr_bundle_get_constant(handle(), &constant, nullptr, &used);
    } catch (const std::exception &) {
      return false;
    }
    return used;
  }

  template <auto &SpecName, bundle_state S = State, only_if<S, bundle_state::input> = 0>
  WHR_SYCL_HIDDEN void set_specialization_constant(detail::constant_t<SpecName> value) {
    detail::unpadded<decltype(value)> bytes(value);
    detail::bundle_constant constant(detail::constants::name_of<SpecName>(), bytes.get());
    detail::check(whr_bundle_set_constant(handle(), &constant));
    note_value(constant);
  }

  template <auto &SpecName>
  WHR_SYCL_HIDDEN detail::constant_t<SpecName> get_specialization_constant() const {
    detail::constant_t<SpecName> value = detail::constants::default_of<SpecName>();
    detail::bundle_constant constant(detail::constants::name_of<SpecName>(), std::addressof(value));
    detail::check(whr_bundle_get_constant(handle(), &constant, std::addressof(value), nullptr));
    return value;
  }

  device_image_iterator begin() const { return data_->images.data(); }
  device_image_iterator end() const { return begin() + data_->images.size(); }

private:
  friend struct detail::handles;
  friend struct detail::bundles;
  using data = detail::ref_ptr<detail::bundle_data<State>>;

  kernel_bundle(detail::handles, data shared) noexcept : data_(std::move(shared)) {}
  whr_bundle *handle() const noexcept { return data_ ? data_->handle : nullptr; }
  whr_bundle_info about() const noexcept { return detail::describe(whr_bundle_get_info, handle()); }

  template <class KernelName>
  WHR_SYCL_PER_SOURCE bool has_named(whr_device *target) const noexcept {
    whr_kernel_id *found;
    return detail::find_id<KernelName>(&found) == WHR_OK &&
           detail::bundles::entry_in(handle(), detail::handles::wrap<kernel_id>(found), target);
  }

  whr_kernel *find_named(const std::string &name) const {
    whr_kernel *found;
    if (whr_bundle_find_kernel(handle(), name.c_str(), &found) != WHR_OK)
      detail::raise(errc::invalid, whr_last_error());
    return found;
  }

  void note_value(const whr_constant &constant) {
    std::uint64_t hash = 0;
    auto mix = [&hash](const void *bytes, std::size_t size) {
      for (std::size_t i = 0; i < size; i++)
        hash = (hash ^ static_cast<const unsigned char *>(bytes)[i]) * 0x100000001b3;
    };
    mix(constant.name, __builtin_strlen(constant.name));
    mix(constant.data, constant.size);
    for (device_image<State> &each : data_->images) {
      std::uint64_t &values = detail::bundles::content(each).values;
      values = values * 31 + hash;
    }
  }

  template <class T> static bool same_set(const T *a, const T *b, std::size_t count) noexcept {
    for (std::size_t i = 0; i < count; i++) {
      std::size_t tried = 0;
      while (tried < count && a[i] != b[(i + tried) % count]) tried++;
      if (tried == count) return false;
    }
    return true;
  }

  bool has_same_content(const kernel_bundle &other) const noexcept {
    whr_bundle_info a = about(), b = other.about();
    std::size_t count = data_->images.size();
    return a.context == b.context && a.device_count == b.device_count &&
           same_set(a.devices, b.devices, a.device_count) && count == other.data_->images.size() &&
           same_set(begin(), other.begin(), count);
  }

  data data_;
};

} // namespace sycl

// NOLINTBEGIN(bugprone-std-namespace-modification): specializations for types of ours
template <sycl::bundle_state State> struct std::hash<sycl::device_image<State>> {
  std::size_t operator()(const sycl::device_image<State> &image) const noexcept {
    const auto &content = sycl::detail::bundles::content(image);
    return std::hash<sycl::kernel_id>()(content.id) + content.image;
  }
};

template <sycl::bundle_state State> struct std::hash<sycl::kernel_bundle<State>> {
  std::size_t operator()(const sycl::kernel_bundle<State> &bundle) const noexcept {
    if (!sycl::detail::handles::of(bundle)) return 0;
    std::size_t sum = std::hash<sycl::context>()(bundle.get_context());
    for (const auto &each : bundle) sum += std::hash<sycl::device_image<State>>()(each);
    return sum;
  }
};
// NOLINTEND(bugprone-std-namespace-modification)
