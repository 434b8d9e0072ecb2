// Each call site runs its own kernel, whatever else is linked or loaded, and whenever it is called.
#include "shared.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include <sycl/test.hpp>

extern "C" int run_copy_1(rig &), run_copy_2(rig &);

namespace {

struct outside_main {
  rig device;
  int before = run_inline(device);
  // The same kernel again, since by now a driver's compiler may have been destroyed.
  ~outside_main() {
    if (run_inline(device) != 7) _Exit(1);
  }
} static_object; // NOLINT(bugprone-throwing-static-initialization): that is the test

void a_static_constructor_can_launch(void **) { assert_int_equal(static_object.before, 7); }

void files_in_an_archive_run_their_own_kernels(void **) {
  rig device;
  assert_int_equal(run_copy_1(device), 2711);
  assert_int_equal(run_copy_2(device), 2722);
  assert_int_equal(run_inline(device) + run_template<short>(device), 9);
}

void *open_library(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  assert_non_null(library);
  return library;
}

int run_library(void *library, rig &device) {
  return reinterpret_cast<int (*)(rig &)>(dlsym(library, "run_copy"))(device);
}

size_t cached_programs(const rig &device) {
  whr_cache_stats stats = {};
  stats.struct_size = sizeof stats;
  require(whr_context_get_cache_stats(device.context, &stats));
  return stats.programs;
}

void libraries_run_their_own_kernels_and_take_them_along(void **) {
  rig device;
  void *third = open_library(LIBRARY_3), *fourth = open_library(LIBRARY_4);
  assert_int_equal(run_library(third, device), 2733);
  assert_int_equal(run_library(fourth, device), 2744);
  assert_int_equal(cached_programs(device), 2);

  int from_destructor = 0;
  reinterpret_cast<void (*)(int *)>(dlsym(fourth, "report_unload_to"))(&from_destructor);
  dlclose(fourth);
  assert_int_equal(from_destructor, 44);
  assert_int_equal(cached_programs(device), 1);
  assert_int_equal(run_library(third, device), 2733);
  dlclose(third);
  assert_int_equal(cached_programs(device), 0);

  fourth = open_library(LIBRARY_4);
  assert_int_equal(run_library(fourth, device), 2744);
  dlclose(fourth);
}

void a_lambda_for_one_side_does_not_swap_the_kernels_after_it(void **) {
  rig device;
#ifndef __SYCL_DEVICE_ONLY__
  [] {}();
#endif
  assert_int_equal(device.value_of([] { return 1; }), 1);
  assert_int_equal(device.value_of<class second>([] { return 2; }), 2);
#ifdef __SYCL_DEVICE_ONLY__
  [] {}();
  [] {}();
#endif
  assert_int_equal(device.value_of([] { return 3; }), 3);
}

void local_memory_is_aligned_and_one_functor_has_both_forms(void **) {
  rig device;
  size_t words[2] = {15, 0}, *out = device.allocate<size_t>(2);
  device.copy(out, words, 2);
  auto body = [=] {
    auto *local = reinterpret_cast<volatile size_t *>(sycl::detail::local_memory_base());
    if (out[0] == 15) {
      local[out[0]] = 99;
      out[0] = local[15];
    }
    out[1] += 1 + reinterpret_cast<uintptr_t>(local) % 128;
  };
  device.run<class both, 16 * sizeof(size_t)>(body);
  device.run<class both>(body);
  device.copy(words, out, 2);
  assert_int_equal(words[0], 99);
  assert_int_equal(words[1], 2);
  device.release(out);
}

uint64_t features_of(whr_kernel *kernel) {
  whr_kernel_info info = {};
  info.struct_size = sizeof info;
  require(whr_kernel_get_info(kernel, &info));
  return info.features & (WHR_FEATURE_FP16 | WHR_FEATURE_FP64);
}

template <class T> struct square {
  T *value;
  void operator()() const { *value *= *value; }
};

template <class T> void *find_square(void *) {
  whr_kernel *kernel = nullptr;
  require(sycl::detail::find_kernel<square<T>, square<T>, square<T>>(&kernel));
  return kernel;
}

template <class T> uint64_t features_of_square() {
  return features_of(static_cast<whr_kernel *>(find_square<T>(nullptr)));
}

void a_kernel_does_not_need_what_its_neighbours_do(void **) {
  assert_int_equal(features_of_square<float>(), 0);
  assert_int_equal(features_of_square<double>(), WHR_FEATURE_FP64);
  assert_int_equal(features_of_square<_Float16>(), WHR_FEATURE_FP16);
}

void threads_find_one_kernel(void **) {
  pthread_t threads[4];
  for (pthread_t &thread : threads)
    assert_int_equal(pthread_create(&thread, nullptr, find_square<int>, nullptr), 0);
  for (pthread_t thread : threads) {
    void *found = nullptr;
    pthread_join(thread, &found);
    assert_ptr_equal(found, find_square<int>(nullptr));
  }
}

void a_damaged_unit_is_an_error_each_time(void **) {
  whr_unit unit = {};
  unit.struct_size = sizeof unit;
  unit.data = "not an image";
  unit.size = 12;
  unit.name = "broken.cpp";
  whr_site site = {nullptr, &unit, "kernel", nullptr};
  for (int i = 0; i < 2; i++) {
    whr_kernel *kernel = nullptr;
    assert_int_equal(whr_site_get_kernel(&site, &kernel), WHR_ERROR_INVALID_IMAGE);
    assert_non_null(strstr(whr_last_error(), "broken.cpp"));
  }
  whr_unit_unload(&unit);
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_static_constructor_can_launch),
      cmocka_unit_test(files_in_an_archive_run_their_own_kernels),
      cmocka_unit_test(libraries_run_their_own_kernels_and_take_them_along),
      cmocka_unit_test(a_lambda_for_one_side_does_not_swap_the_kernels_after_it),
      cmocka_unit_test(local_memory_is_aligned_and_one_functor_has_both_forms),
      cmocka_unit_test(a_kernel_does_not_need_what_its_neighbours_do),
      cmocka_unit_test(threads_find_one_kernel),
      cmocka_unit_test(a_damaged_unit_is_an_error_each_time),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
