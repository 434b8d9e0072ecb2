// scripts/setup, with stand-ins for the package managers that only note what they are asked.
#include "tools/shell.h"

#define SETUP_IN(deps)                                                                             \
  ": >calls; CALLS=$PWD/calls PATH=$PWD/bin:$PATH WHERRY_DEPS_DIR=" deps                           \
  " \"$SOURCE/scripts/setup\" --demo; cat calls"
#define SETUP SETUP_IN("deps")

// Files named after packages say what is missing, and what the archive lacks.
static void put_package_managers(void) {
  expect(0, "mkdir bin missing unknown");
  put_file("bin/dpkg-query", "#!/bin/sh\n[ -e \"missing/$4\" ] || printf installed\n");
  put_file("bin/apt-cache", "#!/bin/sh\n[ -e \"unknown/$2\" ] || echo 'Candidate: 1'\n");
  put_file("bin/apt-get", "#!/bin/sh\nshift 3; echo \"apt-get $*\" >>\"$CALLS\"\n"
                          "for word; do rm -f \"missing/$word\"; done\n");
  put_file("bin/sudo", "#!/bin/sh\nexec \"$@\"\n");
  put_file("bin/clang-22", "#!/bin/sh\n");
  put_file("bin/micromamba", "#!/bin/sh -e\nprefix=$5; shift 5; echo \"conda $*\" >>\"$CALLS\"\n"
                             "[ ! -e offline ]\n"
                             "mkdir -p \"$prefix/conda-meta\" \"$prefix/etc/OpenCL/vendors\"\n"
                             "touch \"$prefix/conda-meta/pocl-cpu-7.1-0.json\" \"$prefix/driver\"\n"
                             "echo \"$prefix/driver\" >\"$prefix/etc/OpenCL/vendors/pocl.icd\"\n"
                             "[ ! -e interrupt ] || kill -KILL $PPID\n");
  expect(0, "chmod +x bin/*");
}
#define POCL "conda --override-channels --channel conda-forge pocl-cpu=7\n"
#define APT(packages) "apt-get update\napt-get install -y --no-install-recommends " packages "\n"

static void only_what_is_missing_is_installed_and_only_once(void **state) {
  (void)state;
  put_package_managers();
  expect(0, "touch missing/cmake missing/libcmocka-dev missing/libclc-22 unknown/libclc-22;" SETUP);
  assert_string_equal(printed, APT("cmake") POCL);
  assert_holds(complained, "has no libclc-22");
  expect(0, SETUP);
  assert_string_equal(printed, "");
}

static void an_interrupted_or_moved_driver_is_installed_again(void **state) {
  (void)state;
  put_package_managers();
  expect(137, "touch interrupt;" SETUP);
  expect(0, "rm interrupt;" SETUP);
  assert_string_equal(printed, POCL);
  expect(0, "mv deps 'moved deps';" SETUP_IN("'moved deps'"));
  assert_string_equal(printed, POCL);
}

static void without_conda_forge_the_demo_gets_the_distributions_driver(void **state) {
  (void)state;
  put_package_managers();
  expect_complaint(0, "touch offline missing/pocl-opencl-icd;" SETUP, "could not install pocl-cpu");
  assert_string_equal(printed, POCL APT("pocl-opencl-icd"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(only_what_is_missing_is_installed_and_only_once),
      SHELL_TEST(an_interrupted_or_moved_driver_is_installed_again),
      SHELL_TEST(without_conda_forge_the_demo_gets_the_distributions_driver),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
