// The examples that check nothing themselves, as a user runs them. An argument skips tests.
#include "tools/shell.h"

static void a_formula_is_compiled_and_its_mistakes_are_shown(void **state) {
  (void)state;
  expect(0, "wherry-formula '4 * x - 1'");
  assert_holds(printed, "f(0.0) = -1\nf(0.5) = 1\n");
  assert_holds(printed, "f(3.5) = 13\n");
  // It leaves through `exit`, which the strict layer would take for a leak.
  expect_complaint(1, "OPENCL_LAYERS= wherry-formula 'x + unheard_of'", "unheard_of");
}

static void the_server_keeps_to_its_limit(void **state) {
  (void)state;
  expect(0, "wherry-server");
  assert_string_equal(printed, "started: 1 cached, 1 pinned, 1 missed, 0 evicted\n"
                               "triple of 10 is 30, double of 10 is 20\n"
                               "quintuple of 10 is 50, double of 10 is 20\n"
                               "septuple of 10 is 70, double of 10 is 20\n"
                               "busy: 2 cached, 1 pinned, 4 missed, 2 evicted\n"
                               "retired one: 1 cached, 1 pinned, 4 missed, 2 evicted\n"
                               "idle: 0 cached, 0 pinned, 4 missed, 3 evicted\n");
  assert_string_equal(complained, "");
}

static void the_wave_moves_a_point_a_step(void **state) {
  (void)state;
  expect(0, "wherry-wave");
  assert_string_equal(printed, "after 300 steps a pulse of 9 is at point 44\n");
}

#ifndef SANITIZED
// A sanitized library loads only into a sanitized program.
static void python_runs_a_kernel_and_reports_a_failure(void **state) {
  (void)state;
  expect(0, "cp \"$SOURCE/examples/python/saxpy.py\" .; python3 saxpy.py \"$LIBRARY\"");
  assert_string_equal(printed, "y ends with 1999, and adds up to 1000000\n");
  expect_complaint(1, "WHERRY_DEVICE_SELECTOR=gpu python3 saxpy.py \"$LIBRARY\"", "='gpu'");
}

static void a_copy_of_an_installed_example_builds(void **state) {
  (void)state;
  expect(0, "cmake --install \"$BUILD\" --prefix prefix; for name in formula server wave; do "
            "cp -r prefix/share/doc/wherry/examples/$name .;"
            "cmake -S $name -B $name/build -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" -DWHERRY_CLANG=OFF;"
            "cmake --build $name/build; done");
  expect(0, "wave/build/wherry-wave; ls prefix/share/man/man?");
  assert_holds(printed, "is at point 44\n");
  assert_holds(printed, "\nwherry.1\n");
  assert_holds(printed, "\nwherry-settings.7\n");
}
#endif

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(a_formula_is_compiled_and_its_mistakes_are_shown),
      SHELL_TEST(the_server_keeps_to_its_limit),
      SHELL_TEST(the_wave_moves_a_point_a_step),
#ifndef SANITIZED
      SHELL_TEST(python_runs_a_kernel_and_reports_a_failure),
      SHELL_TEST(a_copy_of_an_installed_example_builds),
#endif
  };
  if (argc > 1) cmocka_set_skip_filter(argv[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
