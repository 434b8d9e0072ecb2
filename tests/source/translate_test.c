// What lies between a source and the driver: checks, wherry-c++'s process, and the cache. A script
// in clang's place counts the user's sources that it is given.
#include "source/sources.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KERNEL(name) "kernel void " #name "(global int *p) { *p = 1; }\n"
#define FREE_FUNCTIONS                                                                             \
  "#include <sycl/ext/oneapi/free_function_kernels.hpp>\n#define KERNEL "                          \
  "SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(sycl::ext::oneapi::experimental::single_task_kernel)\n"
#define SYCL(...) SOURCE(FREE_FUNCTIONS __VA_ARGS__, .language = WHR_LANGUAGE_SYCL)

static char base[PATH_MAX];

static const char *in_base(const char *name) {
  static char path[PATH_MAX + 32];
  (void)snprintf(path, sizeof path, "%s/%s", base, name);
  return path;
}

// Since the last call.
static size_t clang_runs(void) {
  struct stat status;
  size_t count = stat(in_base("clang.runs"), &status) == 0 ? (size_t)status.st_size : 0;
  (void)remove(in_base("clang.runs"));
  return count;
}

static size_t files_in(const char *path) {
  DIR *folder = opendir(path);
  size_t count = 0;
  while (folder && readdir(folder)) count++;
  if (folder) closedir(folder);
  return count - 2;
}

// A header that is as young as the compiler's process may have changed under it.
static void let_files_age(void) {
  struct timespec start, now;
  clock_gettime(CLOCK_REALTIME, &start);
  do clock_gettime(CLOCK_REALTIME_COARSE, &now);
  while (now.tv_sec < start.tv_sec || (now.tv_sec == start.tv_sec && now.tv_nsec <= start.tv_nsec));
}

DEFINE_TEST(bad_descriptions_are_refused) {
  FAILS(build(SOURCE(NULL), NULL), INVALID_VALUE, "data is NULL");
  FAILS(build(SOURCE("", .language = (whr_language)9), NULL), INVALID_VALUE, "9 is not");
  FAILS(build(SOURCE("", .includes = {{"a.h", "a\0b", 3}}), NULL), INVALID_VALUE, "'a.h'", "NUL");
  FAILS(build(SOURCE("\xff\xfek"), NULL), INVALID_VALUE, "'source'", "UTF-16");
  FAILS(build(SOURCE("", .includes = {{"a.h", "a\0b\0", 4}}), NULL), INVALID_VALUE, "'a.h'",
        "UTF-16");
  FAILS(build(SOURCE("", .includes = {{"a/", "", 0}}), NULL), INVALID_VALUE, "lacks a name");
  FAILS(build(SOURCE("", .includes = {{"a.h", "", 0}, {"./a.h", "", 0}}), NULL), INVALID_VALUE,
        "twice");
  FAILS(build(SOURCE("", .names = {"k"}), NULL), INVALID_VALUE, "only SYCL");
  FAILS(whr_device_can_build(here.device, (whr_language)0), INVALID_VALUE, "0 is not");
  FAILS(whr_device_can_compile(NULL, WHR_LANGUAGE_SYCL), INVALID_HANDLE, "");
  FAILS(whr_device_can_build(device_at(1), WHR_LANGUAGE_SPIRV), UNSUPPORTED, "Mock CPU", "ptx");

  whr_source_desc spirv = {.struct_size = sizeof spirv,
                           .language = WHR_LANGUAGE_SPIRV,
                           .data = test_basic,
                           .size = test_basic_size};
  whr_bundle **source = kept_bundle();
  OK(whr_bundle_create_from_source(here.context, &spirv, source));
  FAILS(whr_bundle_build(*source, NULL, kept_bundle()), BUILD, "spirv");
}

DEFINE_TEST(options_and_names_cannot_become_anything_else) {
  static const char *const options[] = {
      "-o",         "-oout",         "-fplugin=x.so", "-Xclang",   "@file",       "-MD",
      "-Wl,-o,x",   "-Wp,-MD,x",     "-w -o x",       "; touch x", "-cl-nv-a\"b", "-save-temps",
      "-Xs-ofile",  "-DA=1\n#error", "-DA=\\",        "-DA=/*",    "-U A B",      "-I",
      "-std=c++11", "other.cl"};
  static const char *const names[] = {"",       "k; int x", "k)",      "(k",  "k\n", "k // c",
                                      "k /* c", "\"k\"",    "k) + (k", "k\\", "#k",  "[]{]}"};
  clang_runs();
  for (size_t i = 0; i < COUNT(options); i++) {
    FAILS(build(SOURCE("", .options = {options[i]}), NULL), INVALID_VALUE, "");
    FAILS(compile(SYCL("", .options = {options[i]}), NULL), INVALID_VALUE, "");
  }
  for (size_t i = 0; i < COUNT(names); i++)
    FAILS(compile(SYCL("", .names = {names[i]}), NULL), INVALID_VALUE, "not one C++ expression");
  assert_int_equal(clang_runs(), 0);

  FAILS(compile(SOURCE("#include <../up $(a)\"}.h>\n#include \"-o 'x'.h\"\n#error end",
                       .name = "-o \"x\"\n#error name", .options = {"-I-", "-I."},
                       .includes = {{"../up $(a)\"}.h", "#error one", 0},
                                    {"-o 'x'.h", "#error two", 0}}),
                NULL),
        BUILD, "../up $(a)\"}.h:1:2: error: one", "-o 'x'.h:1:2: error: two",
        "name:3:2: error: end", "3 errors");
  assert_int_equal(files_in("."), 0);
  assert_int_equal(files_in(in_base("tmp")), 0);
}

DEFINE_TEST(clang_runs_again_only_when_an_input_has_changed) {
  char text[PATH_MAX + 64];
  whr_bundle *bundle;
  recipe wanted = {.text = "#include <a.h>\nkernel void NAME(void) {}", .options = {"-Ix", "-Iy"}};
  put_file("y/a.h", "#define NAME one\n#warning heed");
  put_file("z/a.h", "#define NAME one\n#warning heed");
  clang_runs();
  OK(compile(&wanted, NULL));
  wanted.options[1] = "-Iz";
  OK(compile(&wanted, &bundle));
  assert_int_equal(clang_runs(), 1);
  assert_non_null(strstr(bundle_info(bundle).log, "heed"));

  put_file("z/a.h", "#define NAME two");
  OK(compile(&wanted, &bundle));
  assert_true(has_kernel(bundle, "two"));
  put_file("x/a.h", "#define NAME three");
  OK(compile(&wanted, &bundle));
  assert_true(has_kernel(bundle, "three"));
  wanted.options[2] = "-Dthree=four";
  OK(compile(&wanted, &bundle));
  assert_true(has_kernel(bundle, "four"));
  assert_int_equal(clang_runs(), 3);

  (void)snprintf(text, sizeof text, "%s", in_base("system/s.h"));
  wanted = (recipe){.text = "#include <s.h>"};
  put_file(text, "#error old");
  let_files_age();
  FAILS(compile(&wanted, NULL), BUILD, "old");
  FAILS(compile(&wanted, NULL), BUILD, "old");
  assert_int_equal(clang_runs(), 1);
  put_file(text, "#error new");
  FAILS(compile(&wanted, NULL), BUILD, "new");
}

DEFINE_TEST(unknown_inputs_and_passing_faults_are_not_remembered) {
  static const char *const texts[] = {
      "#error __TIME__", "#if !__has_include(<a.h>)\n#error\n#endif", "#include <absent.h>"};
  clang_runs();
  for (size_t i = 0; i < 2 * COUNT(texts); i++)
    FAILS(compile(SOURCE(texts[i / 2]), NULL), BUILD, "");
  assert_int_equal(clang_runs(), 2 * COUNT(texts));

  put_file(in_base("clang.dies"), "");
  FAILS(compile(SOURCE(KERNEL(killed)), NULL), IO, "did not finish");
  assert_int_equal(remove(in_base("clang.dies")), 0);
  OK(compile(SOURCE(KERNEL(killed)), NULL));
  assert_int_equal(files_in(in_base("tmp")), 0);
}

static whr_status compile_the_same(size_t index) {
  (void)index;
  return compile(SOURCE(KERNEL(raced)), NULL);
}

DEFINE_TEST(files_may_have_any_name_and_comments_any_bytes) {
  put_file("\xc3\xa9 \"\xe9\" $#'/real \xc3\xbc.h", "// \xe9\r#define REAL 1\r");
  whr_bundle *bundle;
  OK(compile(
      SOURCE("// \xe9\xff\r\n#include \"\xc3\xa9 %s'.h\"\r\n#include <\xe9\\.h>\r\n"
             "#include <real \xc3\xbc.h>\r\nkernel void k(global int *p) { *p = A + B + REAL; }",
             .name = "\xe9 \"%n\\\n.cl",
             .includes = {{"\xc3\xa9 %s'.h", "#define A 1", 0}, {"\xe9\\.h", "#define B 1", 0}},
             .options = {"-Werror", "-I", "\xc3\xa9 \"\xe9\" $#'"}),
      &bundle));
  assert_true(has_kernel(bundle, "k"));
}

DEFINE_TEST(threads_that_ask_together_share_one_run) {
  clang_runs();
  run_threads(8, compile_the_same, NULL);
  assert_int_equal(clang_runs(), 1);
}

static void reap_all(int number) {
  (void)number;
  int saved = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0) continue;
  errno = saved;
}

DEFINE_TEST(the_programs_signals_and_closed_streams_do_not_matter) {
  size_t open_files = files_in("/proc/self/fd");
  int input = dup(STDIN_FILENO), output = dup(STDOUT_FILENO);
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  (void)signal(SIGCHLD, SIG_IGN);
  whr_status ignoring = compile(SOURCE(KERNEL(ignoring)), NULL);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_all}, NULL);
  whr_status reaping = compile(SOURCE("#error reaping"), NULL);
  (void)signal(SIGCHLD, SIG_DFL);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  close(input);
  close(output);
  OK(ignoring);
  FAILS(reaping, BUILD, "error: reaping");
  assert_int_equal(files_in("/proc/self/fd"), open_files);
}

static void expect_optional_kernels(whr_format format, bool with_double) {
  whr_bundle *bundle;
  OK(compile(SOURCE("#ifdef cl_khr_fp64\n" KERNEL(wide) "#endif\n#ifdef __IMAGE_SUPPORT__\n#error\n"
                                                        "#endif\nint f(int);\n"
                                                        "int g(int x) { return f(x); }"),
             &bundle));
  assert_int_equal(has_kernel(bundle, "wide"), with_double);
  whr_image_info image = {.struct_size = sizeof image};
  OK(whr_image_get_info(bundle_info(bundle).images[0], &image));
  assert_int_equal(image.formats, format);
}

DEFINE_TEST(each_device_gets_its_format_and_its_macros) {
  expect_optional_kernels(WHR_FORMAT_SPIRV, true);
  close_station(&here);
  here = open_station(1, 1);
#ifdef HAVE_PTX
  expect_optional_kernels(WHR_FORMAT_PTX, false);
  whr_bundle *parts[2];
  OK(compile(SOURCE("int f(int); extern constant int c;\n"
                    "kernel void k(global int *p) { *p = f(c); }"),
             &parts[0]));
  OK(compile(SOURCE("constant int c = 1; int f(int x) { return x; }"), &parts[1]));
  FAILS(whr_bundle_link(1, parts, NULL, kept_bundle()), LINK, "'c'");
  OK(whr_bundle_link(2, parts, NULL, kept_bundle()));
#else
  FAILS(whr_device_can_compile(here.device, WHR_LANGUAGE_OPENCL_C), UNSUPPORTED, "was not found");
#endif
}

DEFINE_TEST(what_cannot_be_a_sycl_kernel_is_named) {
  FAILS(compile(SYCL("void f() {}", .names = {"f"}), NULL), BUILD, "'f' is not a kernel");
  FAILS(compile(SYCL("", .names = {"absent"}), NULL), BUILD, "registered name 1:1:", "'absent'");
  FAILS(compile(SYCL("KERNEL int k() { return 1; }"), NULL), BUILD, "'k()' must return void");
  FAILS(compile(SYCL("KERNEL void k(int, int &) {}"), NULL), BUILD, "parameter 2 of",
        "k(int, int&)");
  FAILS(compile(SYCL("KERNEL void k(int **p) { *p = new int; }"), NULL), BUILD, "cannot allocate");
  FAILS(compile(SYCL("KERNEL void k() { int unused; }", .options = {"-Wall -Werror"}), NULL), BUILD,
        "source:3:", "unused");
}

// The settings and the compiler are looked up once, so each of these is a process of its own.
static int play_part(const char *part) {
  open_fixture(NULL);
  if (strcmp(part, "no-clang") == 0) {
    OK(whr_device_can_build(here.device, WHR_LANGUAGE_OPENCL_C));
    OK(whr_device_can_compile(here.device, WHR_LANGUAGE_SPIRV));
    FAILS(whr_device_can_compile(here.device, WHR_LANGUAGE_OPENCL_C), UNSUPPORTED, "clang 22");
    FAILS(whr_device_can_build(here.device, WHR_LANGUAGE_SYCL), UNSUPPORTED, "clang 22");
    OK(build(SOURCE("#include <k.h>", .includes = {{"k.h", KERNEL(k), 0}}), NULL));
    FAILS(build(SOURCE("#include K", .includes = {{"k.h", "", 0}}), NULL), UNSUPPORTED,
          "Spell out");
    return 0;
  }
  whr_bundle *bundle;
  whr_status status =
      compile(SYCL("template <class T> KERNEL void k(T *) {}", .names = {"k<int>"}), &bundle);
  return status != WHR_OK || !has_kernel(bundle, "k<int>");
}

static int status_of(const char *part, const char *clang, const char *temporary_folder) {
  pid_t child = fork();
  if (!child) {
    setenv("WHERRY_CLANG", clang, 1);
    setenv("TMPDIR", temporary_folder, 1);
    setenv("WHERRY_DISK_CACHE", "1", 1);
    setenv("WHERRY_DISK_CACHE_DIR", in_base("cache"), 1);
    unsetenv("LD_PRELOAD");
    execl("/proc/self/exe", "part", part, NULL);
    _exit(127);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

DEFINE_TEST(without_clang_drivers_still_build_opencl_c) {
  assert_int_equal(status_of("no-clang", "./absent", "."), 0);
}

// Without a temporary folder nothing can be compiled.
DEFINE_TEST(another_process_finds_the_translation_on_disk) {
  assert_int_not_equal(status_of("disk", CLANG, "absent"), 0);
  assert_int_equal(status_of("disk", CLANG, "."), 0);
  assert_int_equal(status_of("disk", CLANG, "absent"), 0);
  assert_int_not_equal(status_of("disk", "/bin/false", "."), 0);
}

static int set_up(void **state) {
  (void)state;
  char name[] = "translate-XXXXXX";
  if (!mkdtemp(name) || !realpath(name, base) || mkdir(in_base("tmp"), 0700)) return 1;
  put_file(in_base("clang"), "#!/bin/sh\n[ -z \"$CPATH$LD_PRELOAD\" ] || exit 1\n"
                             "[ ! -e \"$0.dies\" ] || kill -KILL $$\n"
                             "case \"$*\" in *.source*) echo >>\"$0.runs\";; esac\n"
                             "exec '" CLANG "' -isystem \"${0%/*}/system\" \"$@\"\n");
  return chmod(in_base("clang"), 0700) || setenv("WHERRY_CLANG", in_base("clang"), 1) ||
         setenv("TMPDIR", in_base("tmp"), 1) || setenv("CPATH", ".", 1) ||
         setenv("LD_PRELOAD", "absent.so", 1);
}

static int tear_down(void **state) {
  (void)state;
  remove_tree(base);
  return 0;
}

int main(int argc, char **argv) {
  if (argc > 1) return play_part(argv[1]);
  const struct CMUnitTest tests[] = {
      SOURCE_TEST(bad_descriptions_are_refused),
      SOURCE_TEST(options_and_names_cannot_become_anything_else),
      SOURCE_TEST(clang_runs_again_only_when_an_input_has_changed),
      SOURCE_TEST(unknown_inputs_and_passing_faults_are_not_remembered),
      SOURCE_TEST(files_may_have_any_name_and_comments_any_bytes),
      SOURCE_TEST(threads_that_ask_together_share_one_run),
      SOURCE_TEST(the_programs_signals_and_closed_streams_do_not_matter),
      SOURCE_TEST(each_device_gets_its_format_and_its_macros),
      SOURCE_TEST(what_cannot_be_a_sycl_kernel_is_named),
      SOURCE_TEST(without_clang_drivers_still_build_opencl_c),
      SOURCE_TEST(another_process_finds_the_translation_on_disk),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
