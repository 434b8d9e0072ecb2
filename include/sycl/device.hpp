// Devices and their platforms. Each needs the other, and both last as long as the process.
#pragma once

#include <sycl/aspect.hpp>
#include <sycl/backend.hpp>
#include <sycl/detail/handle.hpp>
#include <sycl/detail/source_language.hpp>

#include <string>
#include <vector>

namespace sycl {

namespace info {
enum class device_type { cpu, gpu, accelerator, custom, automatic, host, all };
/// After the first, these two are in the order of `whr_partition_kind`'s and `whr_domain`'s bits.
enum class partition_property {
  no_partition,
  partition_equally,
  partition_by_counts,
  partition_by_affinity_domain
};
enum class partition_affinity_domain {
  not_applicable,
  numa,
  L4_cache,
  L3_cache,
  L2_cache,
  L1_cache,
  next_partitionable
};
} // namespace info

namespace detail {

template <class Selector>
using if_selector =
    std::enable_if_t<std::is_invocable_r_v<int, const Selector &, const device &>, int>;

/// Devices that the program has code for come first. Then it ranks by type, and within one
/// puts first the device that the runtime would choose.
inline int default_score(whr_device *candidate) {
  whr_device_info about = describe(whr_device_get_info, candidate);
  bool gpu = about.type == WHR_DEVICE_GPU, cpu = about.type == WHR_DEVICE_CPU;
  whr_device *best = nullptr;
  check(whr_device_select(gpu ? "*:gpu" : cpu ? "*:cpu" : nullptr, &best));
  int by_type = gpu ? 500 : cpu ? 100 : 300;
  return (whr_device_suits_units(candidate) ? 1000 : 0) + by_type + (best == candidate ? 50 : 0);
}

inline whr_device *default_device() {
  whr_device *best = nullptr;
  check(whr_device_select(nullptr, &best));
  if (whr_device_suits_units(best)) return best;
  std::size_t count = 0;
  check(whr_device_list(nullptr, 0, nullptr, &count));
  std::vector<whr_device *> all(count);
  check(whr_device_list(nullptr, count, all.data(), &count));
  for (whr_device *each : all)
    if (default_score(each) > default_score(best)) best = each;
  return best;
}

constexpr info::device_type type_of(whr_device_type type) {
  return type == WHR_DEVICE_CPU   ? info::device_type::cpu
         : type == WHR_DEVICE_GPU ? info::device_type::gpu
                                  : info::device_type::accelerator;
}

/// Whether `words`, each of which has a space on both sides, has this one.
inline bool has_word(const std::string &words, const std::string &word) {
  return !word.empty() && word.find(' ') == std::string::npos &&
         words.find(' ' + word + ' ') != std::string::npos;
}

/// The driver's, and on any back end those by which SYCL 1.2.1 asks for optional types.
inline std::string extension_words(const whr_device_info &about) {
  std::string words = ' ' + std::string(about.extensions) + ' ';
  auto add = [&](whr_feature feature, const std::string &word) {
    if ((about.features & feature) && !has_word(words, word)) words += word + ' ';
  };
  add(WHR_FEATURE_FP16, "cl_khr_fp16");
  add(WHR_FEATURE_FP64, "cl_khr_fp64");
  add(WHR_FEATURE_ATOMIC64, "cl_khr_int64_base_atomics");
  add(WHR_FEATURE_ATOMIC64, "cl_khr_int64_extended_atomics");
  return words;
}

} // namespace detail

class device {
public:
  device() : handle_(detail::default_device()) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit device(const Selector &selector) : handle_(nullptr) {
    int best = -1;
    for (const device &candidate : get_devices())
      if (int score = selector(candidate); score > best) best = score, *this = candidate;
    if (!handle_) refuse_all();
  }

  WHR_SYCL_HANDLE_MEMBERS(device)

  backend get_backend() const noexcept { return detail::backend_of(handle_); }
  bool is_cpu() const { return has(aspect::cpu); }
  bool is_gpu() const { return has(aspect::gpu); }
  bool is_accelerator() const { return has(aspect::accelerator); }
  WHR_SYCL_DEPRECATED("there is no host device") bool is_host() const { return false; }
  platform get_platform() const;
  bool has(aspect which) const { return detail::has_aspect(describe(), which); }
  WHR_SYCL_DEPRECATED("use has()") bool has_extension(const std::string &extension) const {
    return detail::has_word(detail::extension_words(describe()), extension);
  }

  bool ext_oneapi_can_build(ext::oneapi::experimental::source_language language) const {
    return whr_device_can_build(handle_, static_cast<whr_language>(language)) == WHR_OK;
  }
  bool ext_oneapi_can_compile(ext::oneapi::experimental::source_language language) const {
    return whr_device_can_compile(handle_, static_cast<whr_language>(language)) == WHR_OK;
  }
  bool
  ext_oneapi_supports_cl_c_version(const ext::oneapi::experimental::cl_version &version) const {
    const char name[] = {'C', 'L', char('0' + version.major), '.', char('0' + version.minor), 0};
    return version.major < 10 && version.minor < 10 && !version.patch &&
           whr_device_has_opencl_c(handle_, name, nullptr);
  }
  bool ext_oneapi_supports_cl_c_feature(const std::string &name) const {
    return name[0] == '_' && whr_device_has_opencl_c(handle_, name.c_str(), nullptr);
  }
  bool
  ext_oneapi_supports_cl_extension(const std::string &name,
                                   ext::oneapi::experimental::cl_version *version = nullptr) const {
    std::uint32_t packed = 0;
    bool has = name[0] == 'c' && whr_device_has_opencl_c(handle_, name.c_str(), &packed);
    if (has && version) *version = {packed >> 22 & 0x3ff, packed >> 12 & 0x3ff, packed & 0xfff};
    return has;
  }
  std::string ext_oneapi_cl_profile() const {
    if (whr_device_can_build(handle_, WHR_LANGUAGE_OPENCL_C) != WHR_OK) return "";
    return describe().traits & WHR_TRAIT_EMBEDDED_PROFILE ? "EMBEDDED_PROFILE" : "FULL_PROFILE";
  }

  template <info::partition_property Property,
            std::enable_if_t<Property == info::partition_property::partition_equally, int> = 0>
  std::vector<device> create_sub_devices(std::size_t count) const {
    return split<device>({sizeof(whr_partition), WHR_PARTITION_EQUALLY, {}, count, 0, nullptr});
  }
  template <info::partition_property Property,
            std::enable_if_t<Property == info::partition_property::partition_by_counts, int> = 0>
  std::vector<device> create_sub_devices(const std::vector<std::size_t> &counts) const {
    return split<device>(
        {sizeof(whr_partition), WHR_PARTITION_BY_COUNTS, {}, 0, counts.size(), counts.data()});
  }
  template <
      info::partition_property Property,
      std::enable_if_t<Property == info::partition_property::partition_by_affinity_domain, int> = 0>
  std::vector<device> create_sub_devices(info::partition_affinity_domain domain) const {
    auto bit = static_cast<whr_domain>(1 << static_cast<int>(domain) >> 1);
    return split<device>({sizeof(whr_partition), WHR_PARTITION_BY_DOMAIN, bit, 0, 0, nullptr});
  }

  static std::vector<device> get_devices(info::device_type type = info::device_type::all) {
    return find(nullptr, type);
  }

private:
  friend class platform;

  device(detail::handles, whr_device *handle) : handle_(handle) {}
  whr_device *handle() const noexcept { return handle_; }
  whr_device_info describe() const { return detail::describe(whr_device_get_info, handle_); }

  [[gnu::cold]] static std::vector<device> find(whr_platform *within, info::device_type type) {
    std::vector<device> all = detail::list<device, whr_device>(whr_device_list, within), found;
    if (type == info::device_type::all || all.empty()) return all;
    if (type == info::device_type::automatic) {
      device best;
      found.push_back(!within || best.describe().platform == within ? best : all[0]);
    }
    for (const device &each : all)
      if (detail::type_of(each.describe().type) == type) found.push_back(each);
    return found;
  }

  [[noreturn, gnu::cold]] static void refuse_all() {
    detail::default_device(); // says why, if there is no device at all
    std::string cause = "the device selector accepts none of the devices:";
    for (const device &each : get_devices()) {
      whr_device_info about = each.describe();
      cause += std::string("\n  '") + about.name + "' (" + about.backend + ")";
    }
    whr_skipped skipped[16];
    std::size_t count = 0;
    whr_skipped_list(16, skipped, &count);
    for (std::size_t i = 0; i < count && i < 16; i++)
      cause.append("\n  skipped ")
          .append(skipped[i].backend)
          .append(": ")
          .append(skipped[i].reason);
    detail::raise(errc::runtime, cause);
  }

  template <class Device> std::vector<Device> split(const whr_partition &how) const {
    return detail::list<Device, whr_device>(whr_device_partition, handle_, &how);
  }

  whr_device *handle_;
};

class platform {
public:
  platform() : platform(device().get_platform()) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit platform(const Selector &selector) : platform(device(selector).get_platform()) {}

  WHR_SYCL_HANDLE_MEMBERS(platform)

  backend get_backend() const noexcept {
    return detail::backend_of(detail::describe(whr_platform_get_info, handle_).backend);
  }
  std::vector<device> get_devices(info::device_type type = info::device_type::all) const {
    return device::find(handle_, type);
  }
  bool has(aspect which) const {
    bool all = true;
    for (const device &each : get_devices()) all = all && each.has(which);
    return all;
  }
  WHR_SYCL_DEPRECATED("use has()") bool has_extension(const std::string &extension) const {
    std::string own = detail::describe(whr_platform_get_info, handle_).extensions;
    bool all = true;
    for (const device &each : get_devices())
      all = all && detail::has_word(detail::extension_words(each.describe()), extension);
    return all || detail::has_word(' ' + own + ' ', extension);
  }
  WHR_SYCL_DEPRECATED("there is no host platform") bool is_host() const { return false; }

  template <class Context = context> Context khr_get_default_context() const {
    return detail::handles::wrap<Context>(*this);
  }
  template <class Context = context> Context ext_oneapi_get_default_context() const {
    return khr_get_default_context<Context>();
  }

  // A template only so that a program which does not call it does not compile it.
  template <class Platform = platform> static std::vector<Platform> get_platforms() {
    return detail::list<Platform, whr_platform>(whr_platform_list);
  }

private:
  platform(detail::handles, whr_platform *handle) : handle_(handle) {}
  whr_platform *handle() const noexcept { return handle_; }

  whr_platform *handle_;
};

inline platform device::get_platform() const {
  return detail::handles::wrap<platform>(describe().platform);
}

} // namespace sycl

WHR_SYCL_HANDLE_HASH(device);
WHR_SYCL_HANDLE_HASH(platform);
