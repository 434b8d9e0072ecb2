// What is in a key, and what is not. On the mock.
#include "disk/folder.h"
#include "image/writer.h"
#include "runtime/build_key.h"

#include <stdio.h>
#include <unistd.h>

static void copy_file(const char *from, const char *folder, const char *name) {
  char path[64];
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  size_t size;
  unsigned char *bytes = read_bytes(from, &size);
  write_bytes(path, bytes, size);
  free(bytes);
}

// A compiler that links a back end in its own folder, and reads a file there.
static void install(const char *folder, const char *back_end) {
  mkdir(folder, S_IRWXU);
  copy_file(COMPILER, folder, "compiler.so");
  copy_file(back_end, folder, "libdisk_back_end.so");
  copy_file(COMPILER, folder, "math.builtins");
}

#define IN_A "WHERRY_MOCK_COMPILER=a/compiler.so"
#define IN_B "WHERRY_MOCK_COMPILER=b/compiler.so"

DEFINE_TEST(compiler_counts_by_its_content_and_not_by_its_path_or_time) {
  install("a", BACK_END);
  IN_PROGRAM(IN_A) EXPECT_STAMP(1, BUILT);
  install("b", BACK_END);
  IN_PROGRAM(IN_B) EXPECT_STAMP(1, FROM_DISK);
  install("b", OTHER_BACK_END);
  IN_PROGRAM(IN_B) EXPECT_STAMP(1, BUILT);
  IN_PROGRAM(IN_B) EXPECT_STAMP(1, FROM_DISK);
  IN_PROGRAM(IN_A) EXPECT_STAMP(1, FROM_DISK);

  static char builtins[1 << 20];
  static const size_t sizes[] = {1000, sizeof builtins - 1, sizeof builtins};
  for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
    builtins[sizes[i / 2] - 2]++;
    write_bytes("a/math.builtins", builtins, sizes[i / 2]);
    IN_PROGRAM(IN_A) EXPECT_STAMP(1, BUILT);
  }
}

// Between the samples that a key takes.
static void patch_builtins(const char *path, char value) {
  static char builtins[1 << 20];
  builtins[100000] = value;
  write_bytes(path, builtins, sizeof builtins);
}

DEFINE_TEST(large_file_without_a_build_id_counts_by_all_its_bytes) {
  install("a", BACK_END);
  install("b", BACK_END);
  patch_builtins("a/math.builtins", 1);
  patch_builtins("b/math.builtins", 1);
  IN_PROGRAM(IN_A) EXPECT_STAMP(1, BUILT);
  IN_PROGRAM(IN_B) EXPECT_STAMP(1, FROM_DISK);
  patch_builtins("a/math.builtins", 2);
  IN_PROGRAM(IN_A) EXPECT_STAMP(1, BUILT);
  patch_builtins("a/math.builtins", 2);
  IN_PROGRAM(IN_A) EXPECT_STAMP(1, FROM_DISK);

  // Damaged notes vouch for nothing, and hide none that follow.
  size_t size;
  unsigned char *notes = read_bytes("cache/" WHR_DISK_NOTES, &size);
  for (size_t at = 16; at < size; at += 48) memset(notes + at, 0, 16);
  write_bytes("cache/" WHR_DISK_NOTES, notes, size + 1);
  free(notes);
  IN_PROGRAM(IN_B) EXPECT_STAMP(1, BUILT);
  patch_builtins("a/math.builtins", 1);
  IN_PROGRAM(IN_A) EXPECT_STAMP(1, FROM_DISK);
  assert_int_equal(count_files(WHR_DISK_ENTRY), 1);
}

DEFINE_TEST(compiler_gives_one_key_whether_or_not_it_is_loaded_yet) {
  install("a", BACK_END);
  IN_PROGRAM(IN_A) EXPECT_STAMP(1, BUILT);
  IN_PROGRAM(IN_A) {
    assert_non_null(dlopen("a/compiler.so", RTLD_NOW));
    EXPECT_STAMP(1, FROM_DISK);
  }
}

DEFINE_TEST(compiler_that_cannot_be_known_is_not_cached) {
  install("a", BACK_END);
  IN_PROGRAM(IN_A) {
    assert_non_null(dlopen("a/compiler.so", RTLD_NOW));
    assert_int_equal(remove("a/libdisk_back_end.so"), 0);
    EXPECT_STAMP(1, BUILT);
    FAILS(whr_disk_cache_check(here.device), UNSUPPORTED, "has changed since it was loaded");
  }
  IN_PROGRAM(IN_A) {
    EXPECT_STAMP(1, BUILT);
    FAILS(whr_disk_cache_check(here.device), UNSUPPORTED, "cannot find 'libdisk_back_end.so'");
  }
  IN_PROGRAM(IN_B) {
    EXPECT_STAMP(1, BUILT);
    FAILS(whr_disk_cache_check(here.device), UNSUPPORTED, "its compiler cannot be found");
  }
  assert_int_equal(count_files(WHR_DISK_ENTRY), 0);
}

DEFINE_TEST(drivers_variables_count_in_any_order_and_others_do_not) {
  IN_PROGRAM("WHERRY_MOCK_FLAG_A=1", "WHERRY_MOCK_FLAG_B=2") EXPECT_STAMP(1, BUILT);
  IN_PROGRAM("WHERRY_MOCK_FLAG_B=2", "RANK=3", "WHERRY_MOCK_FLAG_A=1") EXPECT_STAMP(1, FROM_DISK);
  IN_PROGRAM("WHERRY_MOCK_FLAG_A=2", "WHERRY_MOCK_FLAG_B=1") EXPECT_STAMP(1, BUILT);
  IN_PROGRAM(DEFAULTS) {
    EXPECT_STAMP(1, BUILT);
    whr_disk_cache_flush();
    setenv("WHERRY_MOCK_FLAG_A", "1", 1);
    EXPECT_STAMP(1, BUILT);
    EXPECT_STAMP(1, BUILT);
  }
}

static whr_status key_of(const char *source, const char *options, uint64_t flags,
                         whr_disk_key *out_key) {
  whr_plugin_module module = {WHR_FORMAT_OPENCL_C, source, strlen(source)};
  whr_plugin_build build = {sizeof build, 1, &module, options, flags};
  *out_key = whr_disk_key_of("test");
  return whr_build_key_add(out_key, &build);
}

static uint64_t key(const char *source, const char *options, uint64_t flags) {
  whr_disk_key made;
  assert_int_equal(key_of(source, options, flags, &made), WHR_OK);
  return made.low;
}

DEFINE_TEST(source_options_and_flags_count_and_search_folders_do_not) {
  uint64_t plain = key("a", "-DX=1 -DY", 0);
  assert_int_equal(key("a", " -I /one -DX=1  -I/two -DY ", 0), plain);
  assert_int_not_equal(key("b", "-DX=1 -DY", 0), plain);
  assert_int_not_equal(key("a", "-DX=2 -DY", 0), plain);
  assert_int_not_equal(key("a", "-DX=1-DY", 0), plain);
  assert_int_not_equal(key("a", "-DX=1 -DY", WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS), plain);
  assert_int_not_equal(key("a", "-DX=\"n -Ia\"", 0), key("a", "-DX=\"n -Ib\"", 0));
}

DEFINE_TEST(build_that_reads_files_or_the_clock_has_no_key) {
  static const char *const unknown[][2] = {{"#include <a.h>", ""},
                                           {"# /**/ inc\\\nlude \"a.h\"", ""},
                                           {"%:include \"a.h\"", ""},
                                           {"#if __has_include(\"a.h\")\n#endif", ""},
                                           {"constant char when[] = __TIME__;", ""},
                                           {"", "-DWHEN=__DATE__"},
                                           {"", "-DX -include a.h"},
                                           {"", "@more"}};
  whr_disk_key made;
  for (size_t i = 0; i < COUNT(unknown); i++)
    assert_int_equal(key_of(unknown[i][0], unknown[i][1], 0, &made), WHR_ERROR_UNSUPPORTED);
  assert_int_equal(key_of("// #include <a.h>\nint include = embed(\"__TIME__\");", "", 0, &made),
                   WHR_OK);
}

static void run_source(const char *before, origin from) {
  char text[256];
  int size = snprintf(text, sizeof text,
                      "%s\nkernel void stamp(global uint *out, uint index) {\n"
                      "  volatile uint mark = 1987000005;\n  out[index] = mark %% 1000000;\n}\n",
                      before);
  whr_pack_item item = {.format = WHR_FORMAT_OPENCL_C, .code = text, .size = (size_t)size};
  void *packed;
  size_t packed_size;
  assert_int_equal(whr_fatbin_write(1, &item, &packed, &packed_size), WHR_OK);
  whr_image *image = new_image(packed, packed_size, NULL);
  free(packed);
  assert_int_equal(launch_from(kept(new_kernel(image, "stamp")), 5), from);
  whr_image_release(image);
}

DEFINE_TEST(source_is_cached_unless_it_has_no_key) {
  IN_PROGRAM(DEFAULTS) {
    run_source("", BUILT);
    run_source("", FROM_DISK);
    run_source("#define WHEN __DATE__", BUILT);
    run_source("#define WHEN __DATE__", BUILT);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FOLDER_TEST(compiler_counts_by_its_content_and_not_by_its_path_or_time),
      FOLDER_TEST(large_file_without_a_build_id_counts_by_all_its_bytes),
      FOLDER_TEST(compiler_gives_one_key_whether_or_not_it_is_loaded_yet),
      FOLDER_TEST(compiler_that_cannot_be_known_is_not_cached),
      FOLDER_TEST(drivers_variables_count_in_any_order_and_others_do_not),
      FOLDER_TEST(source_options_and_flags_count_and_search_folders_do_not),
      FOLDER_TEST(build_that_reads_files_or_the_clock_has_no_key),
      FOLDER_TEST(source_is_cached_unless_it_has_no_key),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
