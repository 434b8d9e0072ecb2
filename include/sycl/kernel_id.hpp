// The identity of the program's kernels.
#pragma once

#include <sycl/detail/kernel_entry.hpp>
#include <sycl/detail/shared_handle.hpp>
#include <sycl/device.hpp>
#include <wherry/kernel_id.h>

#include <typeinfo>
#include <vector>

/// For every template on the way from a user's call to the lookup of a kernel's name. Each source
/// has its own instance, so the search begins in that source.
#ifdef WHR_SYCL_COMPILER
#define WHR_SYCL_PER_SOURCE __attribute__((internal_linkage))
#else
#define WHR_SYCL_PER_SOURCE WHR_SYCL_HIDDEN
#endif

namespace sycl {

class kernel_id {
public:
  kernel_id() = delete;

  WHR_SYCL_HANDLE_MEMBERS(kernel_id)

  const char *get_name() const noexcept {
    return detail::describe(whr_kernel_id_get_info, handle()).name;
  }

private:
  kernel_id(detail::handles, whr_kernel_id *owned) noexcept : handle_(owned) {}
  whr_kernel_id *handle() const noexcept { return handle_.get(); }

  detail::shared_handle<whr_kernel_id, whr_kernel_id_retain, whr_kernel_id_release> handle_;
};

namespace detail {

template <class> struct named;

/// The kernels of an id's image: one for each way that it is launched.
struct entries {
  explicit entries(const kernel_id &id) noexcept
      : info(describe(whr_kernel_id_get_info, handles::of(id))) {}
  whr_kernel *const *begin() const noexcept { return info.kernels; }
  whr_kernel *const *end() const noexcept { return info.kernels + info.kernel_count; }

  whr_kernel_id_info info;
};

template <class Name> WHR_SYCL_PER_SOURCE whr_status find_id(whr_kernel_id **out) noexcept {
#if defined(__SYCL_DEVICE_ONLY__)
  return whr_kernel_id_find(nullptr, "", out);
#elif defined(WHR_SYCL_COMPILER)
  const char *type_name = __builtin_sycl_unique_stable_name(named<Name>);
  return whr_kernel_id_find(&whr_sycl_unit, &type_name[sizeof "_ZTS" - 1], out);
#elif defined(__GXX_RTTI)
  auto caller = sized<whr_unit>();
  caller.library = WHR_THIS_LIBRARY;
  return whr_kernel_id_find(&caller, typeid(named<Name> *).name() + 1, out);
#else
  static_assert(!sizeof(Name *), "to name a kernel, compile with wherry-c++ or with -frtti");
  return whr_kernel_id_find(nullptr, "", out);
#endif
}

/// All ids, or those called `name`. Libraries may come and go meanwhile.
template <class Id> std::vector<Id> list_ids(const char *name) {
  std::vector<Id> ids;
  for (std::size_t count = 0;;) {
    ids.clear();
    while (ids.size() < count)
      ids.push_back(handles::wrap<Id>(static_cast<whr_kernel_id *>(nullptr)));
    check(whr_kernel_id_list(name, count, as_handles<whr_kernel_id>(ids.data()), &count));
    while (ids.size() > count) ids.pop_back();
    if (ids.size() == count) return ids;
  }
}

inline bool runs_on(const kernel_id &id, const device &target) noexcept {
  for (whr_kernel *each : entries(id))
    if (whr_kernel_check_device(each, handles::of(target)) != WHR_OK ||
        missing_aspect(describe(whr_kernel_get_info, each),
                       describe(whr_device_get_info, handles::of(target))) >= 0)
      return false;
  return true;
}

} // namespace detail

// Here and with the bundles, a template parameter that only has its default keeps a function from
// being compiled into programs that do not call it.

template <class KernelName> WHR_SYCL_PER_SOURCE kernel_id get_kernel_id() {
  whr_kernel_id *found;
  if (whr_status status = detail::find_id<KernelName>(&found))
    detail::raise(detail::to_errc(status) == errc::kernel ? errc::invalid : detail::to_errc(status),
                  whr_last_error());
  return detail::handles::wrap<kernel_id>(found);
}

template <class Id = kernel_id> std::vector<Id> get_kernel_ids() {
  return detail::list_ids<Id>(nullptr);
}

template <int &..., class Id = kernel_id>
bool is_compatible(const std::vector<Id> &ids, const device &target) {
  for (const Id &each : ids)
    if (!detail::runs_on(each, target)) return false;
  return true;
}

template <class KernelName> WHR_SYCL_PER_SOURCE bool is_compatible(const device &target) {
  return detail::runs_on(get_kernel_id<KernelName>(), target);
}

} // namespace sycl

WHR_SYCL_HANDLE_HASH(kernel_id);
