// Each way in which Wherry reaches a project, tried in a temporary folder outside the checkout.
// $SOURCE and $BUILD are Wherry's folders, and $WORK has the packages and the unpacked archive.
#include "tools/shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PROJECTS "cp -r \"$SOURCE/tests/package/outside/.\" .;"
#define PREFIX "\"$WORK/moved here\""
#define NO_CXX "CXX=/absent "
// The program must print 42, with the library from below `folder`.
#define RUNS(program, folder) "test \"$(" program ")\" = 42; ldd " program " | grep -F " folder ";"
// A dry run must say that the SYCL source would be compiled again.
#define FOLLOWS_THE_HEADER(build)                                                                  \
  build ">log; if grep Building log; then exit 1; fi; touch sycl/answer.hpp;" build                \
        "-- -n | grep 'Building.*answer.cpp';"

static void the_archive_serves_a_c_project_through_a_link(void **state) {
  (void)state;
  expect(0, PROJECTS "ln -s " PREFIX " link;" NO_CXX
                     "cmake -S c -B out -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/link\";"
                     "cmake --build out;" RUNS("out/c-app", PREFIX));
  expect(0, "ln -s " PREFIX "/bin/wherry tool; ./tool inspect out/c-app");
  assert_holds(printed, "\n  spirv ");
}

static void the_archive_serves_a_sycl_project_with_make(void **state) {
  (void)state;
  expect(0, PROJECTS "cmake -S sycl -B out -G 'Unix Makefiles' -DCMAKE_PREFIX_PATH=" PREFIX
                     " -DBUILD_SHARED_LIBS=ON; cmake --build out;" RUNS("out/sycl-app", PREFIX));
  expect(0, FOLLOWS_THE_HEADER("cmake --build out "));
}

static void pkg_config_finds_the_moved_archive(void **state) {
  (void)state;
  expect(0, PROJECTS "export PKG_CONFIG_PATH=" PREFIX "/$LIBDIR/pkgconfig;"
                     "pkg-config --exact-version=" VERSION " wherry;"
                     "eval \"$CC c/main.c -o app $(pkg-config --cflags --libs wherry)\";" PREFIX
                     "/bin/wherry pack -o k.fatbin c/triple.cl;"
                     "test \"$(LD_LIBRARY_PATH=" PREFIX "/$LIBDIR ./app k.fatbin)\" = 42;"
                     "readelf -d app | grep -F '[libwherry.so.0]'");
}

static void a_plugin_from_outside_loads_and_conforms(void **state) {
  (void)state;
  expect(0, PROJECTS "cp -r \"$SOURCE/src/plugins/opencl\" \"$SOURCE\"/src/plugins/*.h plugin;"
                     "cmake -S plugin -B out -G Ninja -DCMAKE_PREFIX_PATH=" PREFIX ";"
                     "cmake --build out; if ldd out/*.so | grep libwherry; then exit 1; fi");
  expect(0, "WHERRY_PLUGIN_PATH=$PWD/out WHERRY_DEVICE_SELECTOR=acme:cpu " PREFIX
            "/bin/wherry devices");
  assert_holds(printed, "acme:0 cpu ");
  expect(0, PREFIX "/bin/wherry-conformance out/libwherry-acme.so");
  assert_holds(printed, "devices tested: 1, failures: 0");
}

// dpkg gets a root and a database of its own, which lists those of this machine's packages that
// the pattern does not match. It needs no privilege for that.
#define HAS_ALL_BUT(pattern)                                                                       \
  "mkdir -p root/var/lib/dpkg/info root/var/lib/dpkg/updates;"                                     \
  "dpkg-query -W -f '${db:Status-Status} Package: ${Package}|Status: install ok installed|"        \
  "Version: ${Version}|Architecture: ${Architecture}|Multi-Arch: ${Multi-Arch}|"                   \
  "Provides: ${Provides}|Maintainer: -|Description: -|\\n' | sed -n 's/^installed //p' |"          \
  "grep -vE '^Package: (wherry-|" pattern ")' | tr '|' '\\n' >root/var/lib/dpkg/status;"
#define DPKG                                                                                       \
  "dpkg --root=\"$PWD/root\" --log=/dev/null --force-not-root,bad-path,script-chrootless "
#define DEB(name) " \"$WORK\"/wherry-" name "_*.deb"

static void the_c_packages_need_no_compiler_but_c(void **state) {
  (void)state;
  expect(0, "dpkg-deb -f" DEB("runtime") " Depends");
  assert_holds(printed, "libc6 (>= ");
  assert_holds(printed, "libopencl");
  expect(0, HAS_ALL_BUT("(lib)?(clang|llvm)|g[+]|libstdc") DPKG "-i" DEB("runtime") DEB("dev"));
  // As on a system whose /lib leads to /usr/lib.
  expect(0, PROJECTS "ln -s \"usr/$LIBDIR\" root/lib;" NO_CXX
                     "cmake -S c -B out -G Ninja -DWherry_DIR=\"$PWD/root/lib/cmake/Wherry\";"
                     "cmake --build out;" RUNS("out/c-app", "\"$PWD/root/usr\""));
  expect_complaint(1, "cmake -S sycl -B refused -DCMAKE_PREFIX_PATH=\"$PWD/root/usr\"",
                   "no component 'compiler'");
  expect_complaint(1, DPKG "-i" DEB("compiler"), "wherry-compiler depends on clang-22");
}

static void the_compiler_package_serves_a_sycl_project_and_all_can_be_removed(void **state) {
  (void)state;
  // Where the distribution has no clang 22, the build has used another in its place.
  expect(0, HAS_ALL_BUT("wherry-") "dpkg-query -S \"$(readlink -f \"$CLANG\")\" || printf '%s\\n'"
                                   " 'Package: clang-22' 'Status: install ok installed'"
                                   " 'Version: 22' 'Architecture: all' >>root/var/lib/dpkg/status");
  expect(0,
         DPKG "-i" DEB("*") ";" PROJECTS
                            "cmake -S sycl -B out -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/root/usr\";"
                            "cmake --build out;" RUNS("out/sycl-app", "\"$PWD/root/usr\""));
  expect(0, "(cd root/usr; find . ! -type d | sort) >installed;"
            "(cd " PREFIX "; find . ! -type d | sort) | diff - installed");
  expect(0, DPKG "--purge wherry-compiler wherry-dev wherry-runtime; test ! -e root/usr");
}

// The repository is made of the files as they are, so neither a commit nor .git is needed.
#define MAKE_REPOSITORY                                                                            \
  "git init -q -b main --bare wherry.git;"                                                         \
  "git() { command git --git-dir=\"$here/wherry.git\" --work-tree=. -c user.name=test"             \
  " -c user.email=test@localhost \"$@\"; }; here=$PWD; (cd \"$SOURCE\";"                           \
  "for part in *; do [ -e \"$part/CMakeCache.txt\" ] || git check-ignore -q \"$part\" ||"          \
  " git add \"$part\"; done; git commit -qm all);"
#define BUILD "cmake --build out --config Debug "

static void a_git_url_serves_c_without_clang_and_then_sycl(void **state) {
  (void)state;
  expect(0, MAKE_REPOSITORY);
  // One build of the library serves both projects, unoptimised and with one plugin.
  expect_complaint(0,
                   PROJECTS NO_CXX "cmake -B out -G \"$GENERATOR\" -DURL=\"file://$PWD/wherry.git\""
                                   " -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0"
                                   " -DWHERRY_CLANG=OFF -DWHERRY_CUDA_DIR=OFF"
                                   " -DWHERRY_LEVEL_ZERO_DIR=OFF",
                   "wherry-c++ will not be built");
  expect(0, BUILD "--target c-app;" RUNS("out/c-app", "\"$PWD/out\""));
  expect(0, "cmake -B out -DSYCL=ON -DWHERRY_CLANG=\"$CLANG\";" BUILD
            ";" RUNS("out/sycl-app", "\"$PWD/out\"") RUNS("out/c-app", "\"$PWD/out\""));
  expect(0, FOLLOWS_THE_HEADER(BUILD));
  expect(0, "ctest --test-dir out -N | grep 'Total Tests: 0'; test ! -e out/compile_commands.json;"
            "test ! -e out/CPackConfig.cmake; test ! -e out/_deps/wherry-build/examples;"
            "cmake --install out --config Debug --prefix installed; test ! -e installed");
}

static void tests_that_lack_something_are_left_out_unless_asked_for(void **state) {
  (void)state;
  expect(0, NO_CXX "cmake -S \"$SOURCE\" -B out -G Ninja -DWHERRY_CLANG=OFF");
  assert_holds(complained, "wherry-c++ will not be built");
  assert_holds(printed, "Leaving out the tests");
  expect(0, "ninja -C out -n | grep 'Linking.*wherry-conformance'");
  expect_complaint(1, "cmake -B out -S \"$SOURCE\" -DWHERRY_BUILD_TESTS=ON",
                   "the tests need wherry-c++");
  expect(0, "cmake -B out -S \"$SOURCE\" -DWHERRY_BUILD_TESTS=AUTO -DWHERRY_CLANG=\"$CLANG\""
            " -DSTB_DIR=OFF");
  assert_holds(printed, "they need stb's headers");
}

static int make_packages(void **state) {
  (void)state;
  const char *temporary = getenv("TMPDIR");
  char work[1024];
  (void)snprintf(work, sizeof work, "%s/wherry-XXXXXX", temporary ? temporary : "/tmp");
  if (!mkdtemp(work) || chdir(work) != 0 || !getcwd(work, sizeof work) || setenv("WORK", work, 1))
    return -1;
  expect(0, "cpack --config \"$BUILD/CPackConfig.cmake\" -G 'TGZ;DEB' -B \"$WORK\";"
            "tar -xf wherry-*.tar.gz; mv wherry-*/ " PREFIX);
  return 0;
}

static int remove_packages(void **state) {
  (void)state;
  // NOLINTNEXTLINE(bugprone-command-processor): a literal
  return system("rm -rf \"$WORK\"");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(the_archive_serves_a_c_project_through_a_link),
      SHELL_TEST(the_archive_serves_a_sycl_project_with_make),
      SHELL_TEST(pkg_config_finds_the_moved_archive),
      SHELL_TEST(a_plugin_from_outside_loads_and_conforms),
      SHELL_TEST(the_c_packages_need_no_compiler_but_c),
      SHELL_TEST(the_compiler_package_serves_a_sycl_project_and_all_can_be_removed),
      SHELL_TEST(a_git_url_serves_c_without_clang_and_then_sycl),
      SHELL_TEST(tests_that_lack_something_are_left_out_unless_asked_for),
  };
  unsetenv("WORK");
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return cmocka_run_group_tests(tests, make_packages, remove_packages);
}
