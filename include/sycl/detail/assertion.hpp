// assert in kernels: the first work-item to fail fills in a report, and the host then aborts.
#pragma once

#include <sycl/detail/device.hpp>

#include <cstdio>
#include <cstdlib>

#define WHR_SYCL_ASSERTION(text)                                                                   \
  text ":%u: " text ": global id: [%zu,%zu,%zu], local id: [%zu,%zu,%zu] Assertion `" text         \
       "` failed.\n"

namespace sycl::detail {

struct assertion_report {
  static constexpr size_t room = 640;

  std::uint32_t failed;
  std::uint32_t line;
  size_t global[3], local[3];
  char texts[3][room]; ///< the file, the function and the condition, cut short if need be

  bool claim() {
    return !atomic_word<std::uint32_t, access::address_space::global_space>{&failed}
                .update<atomic_op::exchange>(1, memory_order::relaxed, memory_scope::device);
  }

  /// On the host, once the kernel has run.
  void operator()() const {
    if (!failed) return;
    std::fflush(stdout);
    std::fprintf(stderr, WHR_SYCL_ASSERTION("%.640s"), texts[0], line, texts[1], global[2],
                 global[1], global[0], local[2], local[1], local[0], texts[2]);
    std::abort();
  }
};

#ifdef __SYCL_DEVICE_ONLY__

// wherry-c++ replaces these: by a constant, by the kernel's last argument, and by a return where
// that is safe. There is no report in code that is compiled apart from its launch.
extern "C" bool whr_sycl_can_report() noexcept;
extern "C" assertion_report *whr_sycl_assertion_report() noexcept;
extern "C" void whr_sycl_assertion_failed() noexcept;

inline void fail_assertion(const char *, const char *, unsigned, const char *) noexcept
    __asm__("__assert_fail");
inline void fail_assertion(const char *condition, const char *file, unsigned line,
                           const char *function) noexcept {
  id<3> global = global_id<3>(), local = local_id<3>();
  if (!whr_sycl_can_report()) {
    std::printf(WHR_SYCL_ASSERTION("%s"), file, line, function, global[2], global[1], global[0],
                local[2], local[1], local[0], condition);
  } else if (assertion_report *report = whr_sycl_assertion_report(); report->claim()) {
    report->line = line;
    for (int i = 0; i < 3; i++) {
      report->global[i] = global[i];
      report->local[i] = local[i];
      const char *text = i == 0 ? file : i == 1 ? function : condition;
      for (size_t at = 0; at < assertion_report::room && (report->texts[i][at] = text[at]);) at++;
    }
  }
  whr_sycl_assertion_failed();
}

#endif

} // namespace sycl::detail
