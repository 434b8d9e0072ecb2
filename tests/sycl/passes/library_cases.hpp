// printf, assert and std::complex.
#pragma once

#include "support.hpp"

static void printf_takes_the_formats_of_c(void **) {
  sycl::queue q;
  std::string text = capture(stdout, [&] {
    q.single_task([n = -5, big = 1LL << 40, x = 1.5F] {
       std::printf("%d %5.2f %lld %zu %c %hhx %%\n", n, x, big, sizeof big, 'a' - n, n);
       printf("%s|%-*s|%g\n", n < 0 ? "below" : "above", 4, "ab", 0.1 * n);
       sycl::ext::oneapi::experimental::printf("%s %u\n", "oneAPI", unsigned(-n));
     }).wait();
    std::fflush(stdout);
  });
  assert_string_equal(text.c_str(), "-5  1.50 1099511627776 8 f fb %\nbelow|ab  |-0.5\noneAPI 5\n");
}

// The attribute gives its kernels a small module, which is all that a child process builds.
static constexpr int assertion_line = __LINE__ + 4;
// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): only wherry-c++ knows it
[[sycl::device_has(sycl::aspect::online_linker)]] static size_t checked(size_t index,
                                                                        size_t banned) {
  assert(index != banned);
  return index;
}

/// Work-item `banned` fails an assertion, if there is one.
static void run_asserting_kernel(bool with_barrier, size_t banned) {
  sycl::queue q;
  mirrored_array<size_t> seen(q, 8);
  size_t *out = seen.get();
  if (with_barrier)
    q.parallel_for(sycl::nd_range<1>(8, 4), [=](sycl::nd_item<1> it) {
      size_t i = checked(it.get_global_id(0), banned);
      it.barrier();
      out[i] = i;
    });
  else // The store would crash, were the work-item to go on.
    q.parallel_for(8,
                   [=](size_t i) { out[checked(i, banned) + (i == banned ? 1ULL << 45 : 0)] = i; });
  q.wait();
  assert_int_equal(seen[7], 7);
}

static void a_failed_assertion_is_told_and_ends_the_program(void **) {
  for (const char *form : {"plain", "barrier"}) {
    run_asserting_kernel(*form == 'b', 8);
    int status = 0;
    std::string text = capture(stderr, [&] {
      pid_t child = fork();
      if (!child) _exit(execl("/proc/self/exe", "passes_test", form, nullptr));
      waitpid(child, &status, 0);
    });
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    std::string place = "library_cases.hpp:" + std::to_string(assertion_line) +
                        ": size_t checked(size_t, size_t): global id: [6,0,0], local id: [";
    assert_non_null(std::strstr(text.c_str(), place.c_str()));
    assert_non_null(std::strstr(text.c_str(), "] Assertion `index != banned` failed.\n"));
  }
}

template <class T> static std::array<std::complex<T>, 20> complex_functions(std::complex<T> z) {
  std::complex<T> w(0.5, -1.25);
  return {z * w - z / w, abs(z),  arg(z),  proj(z),  exp(z),   log(z),  sqrt(z),
          pow(z, w),     sin(z),  cos(z),  tan(z),   sinh(z),  cosh(z), tanh(z),
          asin(z),       acos(z), atan(z), asinh(z), acosh(z), atanh(z)};
}

static void complex_functions_agree_with_the_host_s(void **) {
  // Both sides of each branch cut are among them.
  const std::complex<float> points[] = {{0.3F, 0.9F}, {-2, 0.0F},     {-2, -0.0F}, {0.0F, 3},
                                        {-0.0F, 3},   {1e-4F, 2e-5F}, {25, -7},    {-0.5F, -12}};
  sycl::queue q;
  mirrored_array<std::array<std::complex<float>, 20>> results(q, std::size(points));
  q.parallel_for(std::size(points), [=, out = results.get()](size_t i) {
     out[i] = complex_functions(points[i]);
   }).wait();
  for (size_t i = 0; i < std::size(points); i++) {
    auto expected = complex_functions<double>(points[i]);
    for (size_t k = 0; k < expected.size(); k++)
      if (!(abs(std::complex<double>(results[i][k]) - expected[k]) <= 4e-6 * abs(expected[k]))) {
        print_error("function %zu at point %zu\n", k, i);
        assert_true(false);
      }
  }
}
