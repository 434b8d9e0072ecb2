// Wherry's own extension: a context's cache of programs. <wherry/cache.h> says what each call does.
// A program holds several kernels, unless they were compiled with
// -fsycl-device-code-split=per_kernel.
#pragma once

#include <sycl/context.hpp>
#include <sycl/kernel_id.hpp>

#include <cstddef>
#include <string>

#define SYCL_EXT_WHERRY_CACHE 1

namespace sycl::ext::wherry {

using cache_stats = whr_cache_stats;

inline constexpr std::size_t unlimited = WHR_UNLIMITED;

/// Zero is the default, which the environment may have set.
struct cache_limits {
  std::size_t max_programs = 0;
  std::size_t max_bytes = 0;
};

inline cache_stats get_cache_stats(const context &owner) {
  auto now = sycl::detail::sized<cache_stats>();
  sycl::detail::check(whr_context_get_cache_stats(sycl::detail::handles::of(owner), &now));
  return now;
}

inline cache_limits get_cache_limits(const context &owner) {
  auto now = sycl::detail::sized<whr_cache_limits>();
  sycl::detail::check(whr_context_get_cache_limits(sycl::detail::handles::of(owner), &now));
  return {now.max_programs, now.max_bytes};
}

inline void set_cache_limits(const context &owner, const cache_limits &limits) {
  whr_cache_limits wanted = {sizeof wanted, limits.max_programs, limits.max_bytes};
  sycl::detail::check(whr_context_set_cache_limits(sycl::detail::handles::of(owner), &wanted));
}

/// Gives the number of programs that went, as `evict` does.
inline std::size_t evict_all(const context &owner) {
  std::size_t count;
  sycl::detail::check(whr_context_evict_all(sycl::detail::handles::of(owner), &count));
  return count;
}

} // namespace sycl::ext::wherry

namespace sycl::detail {

using cache_call = whr_status (*)(whr_context *, whr_device *, whr_kernel *);

/// Makes `call` for each of the kernel's entries on each device that can run it. If one fails,
/// `undo` is called for those before it.
template <class Context>
void for_each_program(const Context &owner, const kernel_id &id, cache_call call,
                      cache_call undo = nullptr) {
  auto first = [&](std::size_t most, cache_call each_call, whr_status &status) {
    std::size_t done = 0;
    for (const device &target : owner.get_devices()) {
      if (!runs_on(id, target)) continue;
      for (whr_kernel *each : entries(id)) {
        if (done == most) return done;
        status = each_call(handles::of(owner), handles::of(target), each);
        if (status) return done;
        done++;
      }
    }
    return done;
  };
  whr_status status = WHR_ERROR_NO_VARIANT, ignored;
  std::size_t done = first(SIZE_MAX, call, status);
  if (status == WHR_OK) return;
  std::string cause = whr_last_error();
  if (undo) first(done, undo, ignored);
  raise(to_errc(status), cause);
}

/// The program's kernels of that name. It is an error that there is none.
template <class Id> std::vector<Id> ids_called(const std::string &name) {
  std::vector<Id> ids = list_ids<Id>(name.c_str());
  if (ids.empty()) raise(errc::invalid, "the program has no kernel called '" + name + "'");
  return ids;
}

} // namespace sycl::detail

namespace sycl::ext::wherry {

// Each takes a kernel by its id, by its name's type, or by what `kernel_id::get_name` gives.
#define WHR_SYCL_CACHE_CALL(name, ...)                                                             \
  template <int &..., class Context = context>                                                     \
  void name(const context &owner, const kernel_id &id) {                                           \
    sycl::detail::for_each_program<Context>(owner, id, __VA_ARGS__);                               \
  }                                                                                                \
  template <int &..., class Id = kernel_id>                                                        \
  void name(const context &owner, const std::string &text) {                                       \
    for (const Id &id : sycl::detail::ids_called<Id>(text)) name(owner, id);                       \
  }                                                                                                \
  template <class KernelName> WHR_SYCL_PER_SOURCE void name(const context &owner) {                \
    name(owner, get_kernel_id<KernelName>());                                                      \
  }
WHR_SYCL_CACHE_CALL(warm, whr_context_warm_kernel)
WHR_SYCL_CACHE_CALL(pin, whr_context_pin_kernel, whr_context_unpin_kernel)
WHR_SYCL_CACHE_CALL(unpin, whr_context_unpin_kernel)
#undef WHR_SYCL_CACHE_CALL

inline std::size_t evict(const context &owner, const kernel_id &id) {
  std::size_t total = 0, count;
  for (whr_kernel *each : sycl::detail::entries(id)) {
    sycl::detail::check(
        whr_context_evict_kernel(sycl::detail::handles::of(owner), nullptr, each, &count));
    total += count;
  }
  return total;
}

template <class KernelName> WHR_SYCL_PER_SOURCE std::size_t evict(const context &owner) {
  return evict(owner, get_kernel_id<KernelName>());
}

/// This also takes the name of a kernel that was compiled at run time.
template <int &..., class Id = kernel_id>
std::size_t evict(const context &owner, const std::string &name) {
  std::size_t total;
  sycl::detail::check(
      whr_context_evict_name(sycl::detail::handles::of(owner), nullptr, name.c_str(), &total));
  for (const Id &id : sycl::detail::list_ids<Id>(name.c_str())) total += evict(owner, id);
  return total;
}

} // namespace sycl::ext::wherry
