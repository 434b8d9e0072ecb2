// Usage: loading_test LIBRARY...    the nth has a `run_alone` that gives n. With one, only it is
// tested.
//
// How libwherry is loaded, and what it loads. This program does not link it.
#include "life/child.h"
#include "mock/mock.h"
#include "tools/shell.h"

#include <wherry/wherry.h>

#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define DEFINE_TEST(name) static void name(void **state __attribute__((unused)))
#define CALL(library, name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)

int run_alone(void);
whr_status start_task(sem_t *semaphore);
bool start_graph(sem_t *semaphore);

static char **libraries;
static size_t library_count;

static void *load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library) fail_msg("%s", dlerror());
  return library;
}

static void add_to_variable(const char *name, const char *more) {
  char value[4096];
  (void)snprintf(value, sizeof value, "%s%s", getenv(name) ? getenv(name) : "", more);
  setenv(name, value, 1);
}

DEFINE_TEST(its_only_user_comes_and_goes_beside_bad_plugins) {
  IN_CHILD(PATIENT) {
    add_to_variable("WHERRY_PLUGIN_PATH", ":" BAD_PLUGIN_DIR);
    add_to_variable("WHERRY_DEVICE_SELECTOR", ";junk:*;refuses:*");
    const mock_control *mock = mock_open();
    size_t files = 0, objects = 0;
    for (size_t turn = 0; turn < (mock ? 100 : by_request(3, 100)); turn++) {
      size_t which = turn % library_count;
      void *library = load(libraries[which]);
      assert_int_equal(CALL(library, run_alone, ), which + 1);
      assert_int_equal(dlclose(library), 0);
      assert_null(dlopen(libraries[which], RTLD_NOW | RTLD_NOLOAD));
      if (turn == 0) files = count_entries("/proc/self/fd");
      if (turn == 0 && mock) objects = mock->live(MOCK_TYPE_COUNT);
    }
    assert_int_equal(count_entries("/proc/self/fd"), files);
    whr_device *device;
    void *wherry = load(LIBWHERRY);
    assert_int_equal(CALL(wherry, whr_device_select, "refuses:*", &device), WHR_ERROR_NO_DEVICE);
    assert_non_null(strstr(CALL(wherry, whr_last_error, ), "no imaginary driver"));
    if (mock) assert_int_equal(mock->live(MOCK_TYPE_COUNT), objects);
  }
}

static sem_t go;
static _Atomic bool was_let_go;

static void let_task_go(void) {
  was_let_go = true;
  sem_post(&go);
}

DEFINE_TEST(closing_a_library_waits_for_its_host_tasks) {
  IN_CHILD(PATIENT) {
    void *library = load(libraries[0]);
    sem_init(&go, 0, 0);
    assert_int_equal(CALL(library, run_alone, ), 1);
    assert_int_equal(CALL(library, start_task, &go), WHR_OK);
    when_waiting(let_task_go);
    assert_int_equal(dlclose(library), 0);
    assert_true(was_let_go);
    assert_int_equal(sem_trywait(&go), -1);
  }
}

// Opened beforehand, since `dlclose` holds the loader's lock.
static const mock_control *held;
static void let_device_go(void) { held->release(NULL); }

DEFINE_TEST(closing_a_library_waits_for_the_disposals_of_its_graphs) {
  IN_CHILD(PATIENT) {
    void *library = load(libraries[0]);
    held = mock_open();
    sem_init(&go, 0, 1);
    assert_int_equal(CALL(library, run_alone, ), 1);
    held->hold(NULL);
    assert_true(CALL(library, start_graph, &go));
    held->await_blocked(1);
    when_waiting(let_device_go);
    assert_int_equal(dlclose(library), 0);
    assert_int_equal(sem_trywait(&go), 0);
  }
}

DEFINE_TEST(handles_outlast_its_closing) {
  IN_CHILD(PATIENT) {
    const mock_control *mock = mock_open();
    whr_context *context = NULL;
    for (int turn = 0; turn <= 100; turn++) {
      void *wherry = load(LIBWHERRY);
      assert_int_equal(mock->live(MOCK_CONTEXT), turn > 0);
      CALL(wherry, whr_context_release, context);
      if (turn < 100) assert_int_equal(CALL(wherry, whr_context_create, NULL, &context), WHR_OK);
      assert_int_equal(dlclose(wherry), 0);
    }
    assert_int_equal(mock->live(MOCK_TYPE_COUNT), 0);
  }
}

// Only root can make a process that the kernel marks as set-uid. For everyone, these two answer
// libwherry as the C library would in one.
static bool pretends;
unsigned long true_getauxval(unsigned long type) __asm__("__getauxval");

__attribute__((visibility("default"), no_sanitize("address", "thread"))) unsigned long
getauxval(unsigned long type) {
  return pretends && type == AT_SECURE ? 1 : true_getauxval(type);
}

__attribute__((visibility("default"))) char *secure_getenv(const char *name) {
  return getauxval(AT_SECURE) ? NULL : getenv(name);
}

enum { SAW_PLUGIN = 1, HAS_CACHE = 2, KEPT_LOADERS_VARIABLE = 4, REFUSED_PLUGIN = 8 };

// Loads the copy in prefix/ by a relative name, then moves to trap/, and tells what it has heeded.
static int probe(void) {
  void *wherry = load("prefix/lib/libwherry.so");
  assert_int_equal(chdir("trap"), 0);
  whr_device *device;
  whr_skipped skipped[8];
  size_t count;
  assert_int_equal(CALL(wherry, whr_device_select, "mock:0", &device), WHR_OK);
  assert_int_equal(CALL(wherry, whr_skipped_list, 8, skipped, &count), WHR_OK);
  int heeded = getenv("OCL_ICD_VENDORS") ? KEPT_LOADERS_VARIABLE : 0;
  for (size_t i = 0; i < count; i++)
    heeded |= strstr(skipped[i].reason, "takes absolute paths") ? REFUSED_PLUGIN : SAW_PLUGIN;
  if (CALL(wherry, whr_disk_cache_check, device) == WHR_OK) heeded |= HAS_CACHE;
  assert_int_not_equal(CALL(wherry, whr_device_can_build, device, WHR_LANGUAGE_SYCL), WHR_OK);
  allow_leaks();
  return heeded;
}

// Every place in trap/ where a mistake would look has a plugin that does not load. The compiler
// only writes down its environment.
static int enter_prefix(void **state) {
  enter_folder(state);
  expect(0, "mkdir -p prefix/bin prefix/lib/wherry trap/prefix/lib/wherry trap/plugins &&"
            "cp -L '" LIBWHERRY "' prefix/lib/libwherry.so && chmod go-w trap &&"
            "cp \"$WHERRY_TEST_PLUGIN\" prefix/lib/wherry &&"
            "for at in . plugins prefix/lib/wherry; do echo >trap/$at/libwherry-junk.so; done &&"
            "echo >trap/plugins/libwherry-mock.so &&"
            "printf '#!/bin/sh\\nexport -p >\"%s\"' \"$PWD/seen\" >prefix/bin/wherry-c++ &&"
            ": >seen && chmod +x prefix/bin/wherry-c++");
  return 0;
}

#define ANY_DEVICE "WHERRY_DEVICE_SELECTOR="

DEFINE_TEST(nothing_comes_from_the_working_folder) {
  if (start_child(REFUSED_PLUGIN, ANY_DEVICE, "WHERRY_PLUGIN_PATH=:.:plugins:./plugins:",
                  "PATH=:/one:.:bin:/two:", "LD_LIBRARY_PATH=.:", NULL)) {
    unsetenv("OCL_ICD_VENDORS");
    exit(probe());
  }
  expect(0, "grep -E \"PATH=./one:/two.$\" seen && ! grep LD_LIBRARY_PATH seen");
}

static void point_all_at_trap(void) {
  static const char *const variables[] = {
      "WHERRY_PLUGIN_PATH", "WHERRY_DISK_CACHE_DIR", "SYCL_CACHE_DIR",   "XDG_CACHE_HOME", "HOME",
      "WHERRY_CLANG",       "WHERRY_LIBCLC",         "WHERRY_LIBDEVICE", "TMPDIR",         "PATH",
      "OCL_ICD_VENDORS"};
  char *trap = realpath("trap", NULL);
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) setenv(variables[i], trap, 1);
  free(trap);
}

static bool start_trapped(int heeded) {
  if (!start_child(heeded, ANY_DEVICE, "WHERRY_DISK_CACHE=1", "WHERRY_STATS=stats.out",
                   "WHERRY_TRACE=trace.out", NULL))
    return false;
  point_all_at_trap();
  return true;
}

static void expect_trap_untouched(void) {
  expect(0, "test -s seen && ! grep -v PWD seen | grep trap && ! ls trap | grep out && : >seen");
}

DEFINE_TEST(set_uid_process_ignores_every_path_in_its_environment) {
  if (start_trapped(0)) {
    pretends = true;
    exit(probe());
  }
  expect_trap_untouched();

  // Differing groups mark the next program just as a set-gid file does, and on any mount.
  const gid_t own = getegid(), other = getgid() + 1;
  bool is_able = setegid(other) == 0;
  assert_int_equal(setegid(own), 0);
  print_message("the kernel's own mark is %s\n", is_able ? "tested too" : "tested only by root");
  if (is_able && start_trapped(0)) {
    insist(setegid(other) == 0);
    execl("/proc/self/exe", "loading_test", "--marked", NULL);
    abort();
  }
  if (is_able) expect_trap_untouched();

  if (start_trapped(SAW_PLUGIN | HAS_CACHE | KEPT_LOADERS_VARIABLE)) exit(probe());
  expect(0, "grep -q TMPDIR.*trap seen && test -s trap/stats.out");
}

DEFINE_TEST(no_file_searches_the_working_folder_for_libraries) {
  expect(0, "readelf -d '" LIBWHERRY "' '" LIB_DIR "'/wherry/*.so '" BIN_DIR "'/wherry* |"
            "sed -n 's/.*R.*PATH.*\\[\\(.*\\)\\]/\\1/p' | tr : '\\n' >entries &&"
            "test -s entries && ! grep -vE '^(/|\\$ORIGIN)' entries");
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  if (strcmp(argv[1], "--marked") == 0) return getauxval(AT_SECURE) ? probe() : 99;
  libraries = argv + 1;
  library_count = (size_t)argc - 1;
  const struct CMUnitTest everywhere[] = {
      cmocka_unit_test(its_only_user_comes_and_goes_beside_bad_plugins)};
  const struct CMUnitTest on_the_mock[] = {
      cmocka_unit_test(closing_a_library_waits_for_its_host_tasks),
      cmocka_unit_test(closing_a_library_waits_for_the_disposals_of_its_graphs),
      cmocka_unit_test(handles_outlast_its_closing),
      cmocka_unit_test_setup_teardown(nothing_comes_from_the_working_folder, enter_prefix,
                                      leave_folder),
      cmocka_unit_test_setup_teardown(set_uid_process_ignores_every_path_in_its_environment,
                                      enter_prefix, leave_folder),
      SHELL_TEST(no_file_searches_the_working_folder_for_libraries),
  };
  return cmocka_run_group_tests(everywhere, NULL, NULL) +
         (mock_open() && library_count > 1 ? cmocka_run_group_tests(on_the_mock, NULL, NULL) : 0);
}
