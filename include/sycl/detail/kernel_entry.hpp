// Turns a functor into a kernel, and finds that kernel at run time. wherry-c++ is the other half of
// this file: it reads the calls to whr_sycl_describe in both passes, and defines whr_sycl_unit.
#pragma once

#include <sycl/detail/config.hpp>
#include <wherry/registration.h>

#ifdef WHR_SYCL_COMPILER
extern "C" {
WHR_SYCL_HIDDEN extern whr_unit whr_sycl_unit;
void whr_sycl_describe(const char *kernel, const char *name, const char *user, const char *spelling,
                       const void *past_body) noexcept;
void whr_sycl_member(const char *format, ...) noexcept;
bool whr_sycl_is_special(const char *kernel) noexcept;
}
#endif

namespace sycl::detail {

/// The `Name` of a kernel to which the user gave none.
struct unnamed_kernel;

/// What a launch adds to its local memory, so that `local_memory_base` can align it.
inline constexpr size_t local_memory_slack = 128;

#ifdef __SYCL_DEVICE_ONLY__
using local_bytes = __attribute__((opencl_local)) char *;

/// The second argument of the kernel that is running. wherry-c++ puts it in after inlining.
extern "C" local_bytes whr_sycl_local_memory() noexcept;

/// The group's local memory, in a kernel from `find_group_kernel`.
inline char *local_memory_base() {
  local_bytes start = whr_sycl_local_memory();
  return start + (-reinterpret_cast<uintptr_t>(start) & (local_memory_slack - 1));
}
#else
inline char *local_memory_base() { return nullptr; }
#endif

#ifdef WHR_SYCL_COMPILER

/// The kernel's name is this type's.
template <class Name, class User, class Body, bool Group> struct entry;
template <class> struct named;

template <class Name, class User, class Body, bool Group>
WHR_SYCL_HIDDEN __attribute__((no_sanitize("pointer-overflow"))) void describe(const Body *body) {
  // On the host `body` is null, and only shows wherry-c++ its type.
  whr_sycl_describe(__builtin_sycl_unique_stable_name(entry<Name, User, Body, Group>),
                    __builtin_sycl_unique_stable_name(named<Name>),
                    __builtin_sycl_unique_stable_name(named<User>), __PRETTY_FUNCTION__, body + 1);
#ifdef __SYCL_DEVICE_ONLY__
  // This only shows wherry-c++ the types of the functor's members.
  if constexpr (__is_class(User))
    __builtin_dump_struct(static_cast<const User *>(static_cast<const void *>(body)),
                          whr_sycl_member);
#endif
}

#ifdef __SYCL_DEVICE_ONLY__

template <class Name, class User, class Body>
[[clang::sycl_kernel_entry_point(entry<Name, User, Body, false>)]] void run_kernel(Body body) {
  describe<Name, User, Body, false>(&body);
  body();
}

template <class Name, class User, class Body>
[[clang::sycl_kernel_entry_point(entry<Name, User, Body, true>)]] void
run_group_kernel(Body body, local_bytes) {
  describe<Name, User, Body, true>(&body);
  body();
}

template <class Name, class User, class Body, bool Group> whr_status find_entry(whr_kernel **) {
  if constexpr (Group)
    (void)&run_group_kernel<Name, User, Body>;
  else
    (void)&run_kernel<Name, User, Body>;
  return WHR_OK;
}

#else

template <class Name, class User, class Body, bool Group>
WHR_SYCL_HIDDEN inline whr_status find_entry(whr_kernel **out) {
  // Of an inline kernel's copies the linker keeps one, whose unit has the code.
  static whr_site site = {nullptr, &whr_sycl_unit,
                          __builtin_sycl_unique_stable_name(entry<Name, User, Body, Group>),
                          nullptr};
  whr_kernel *kernel = __atomic_load_n(&site.kernel, __ATOMIC_ACQUIRE);
  if (__builtin_expect(kernel != nullptr, true)) {
    *out = kernel;
    return WHR_OK;
  }
  const Body *none = nullptr;
  describe<Name, User, Body, Group>(none);
  // Only this pass warns, so it must see a generic lambda's code too.
  if (/* DISABLES CODE */ (false)) (*none)();
  return whr_site_get_kernel(&site, out);
}

#endif
#else

template <class, class, class, bool> WHR_SYCL_HIDDEN whr_status find_entry(whr_kernel **out) {
  return whr_site_report_missing(out);
}

#endif

/// Whether the kernel has attributes or assertions that its launch must see to. It is a constant.
template <class Name, class User, class Body, bool Group>
[[gnu::always_inline]] WHR_SYCL_HIDDEN inline bool is_special() {
#if defined WHR_SYCL_COMPILER && !defined __SYCL_DEVICE_ONLY__
  return whr_sycl_is_special(__builtin_sycl_unique_stable_name(entry<Name, User, Body, Group>));
#else
  return false;
#endif
}

/// Gives a borrowed kernel that calls its one argument, a `Body`. `User` is the functor inside.
template <class Name, class User, class Body>
WHR_SYCL_HIDDEN whr_status find_kernel(whr_kernel **out) {
  return find_entry<Name, User, Body, false>(out);
}

/// The same with a second argument: local memory, of at least one byte.
template <class Name, class User, class Body>
WHR_SYCL_HIDDEN whr_status find_group_kernel(whr_kernel **out) {
  return find_entry<Name, User, Body, true>(out);
}

} // namespace sycl::detail
