// Which back end a program gets. Each test needs its own environment, so the argument names one.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "level_zero/app.h"

#include <string.h>

static whr_device_info chosen(const char *selector) {
  whr_device *device = NULL;
  whr_device_info info;
  info.struct_size = sizeof info;
  if (whr_device_select(selector, &device) != WHR_OK) fail_msg("%s", whr_last_error());
  assert_int_equal(whr_device_get_info(device, &info), WHR_OK);
  return info;
}

static void gpu_of_both_back_ends_goes_to_level_zero(void **state) {
  (void)state;
  whr_device_info best = chosen(NULL), twin = chosen("opencl:gpu");
  assert_string_equal(best.backend, "level_zero");
  assert_string_equal(twin.backend, "opencl");
  assert_int_equal(best.vendor_id, twin.vendor_id);
  assert_int_equal(best.compute_units, twin.compute_units);
}

static void opencl_works_without_level_zero(void **state) {
  (void)state;
  assert_string_equal(chosen(NULL).backend, "opencl");
  app a;
  assert_int_equal(app_open(0, &a), WHR_OK);
  assert_int_equal(app_add(&a, a.sums, NULL), WHR_OK);
  assert_int_equal(whr_queue_wait(a.queue), WHR_OK);
  assert_int_equal(a.sums[2], 1);
  app_close(&a);

  whr_device *device = NULL;
  assert_int_equal(whr_device_select("level_zero:*", &device), WHR_ERROR_NO_DEVICE);
  assert_non_null(strstr(whr_last_error(), "libze"));
}

int main(int argc, char **argv) {
  const struct CMUnitTest both[] = {cmocka_unit_test(gpu_of_both_back_ends_goes_to_level_zero)};
  const struct CMUnitTest none[] = {cmocka_unit_test(opencl_works_without_level_zero)};
  if (argc != 2) return 2;
  return strcmp(argv[1], "both") == 0 ? cmocka_run_group_tests(both, NULL, NULL)
                                      : cmocka_run_group_tests(none, NULL, NULL);
}
