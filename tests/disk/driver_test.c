// What must hold on every driver that is cached. The argument is the number of corruptions.
#include "disk/folder.h"
#include "life/child.h"
#include "runtime/bundles.h"

#include <stdio.h>

static unsigned long corruptions;

DEFINE_TEST(short_program_leaves_its_entry_for_the_next) {
  IN_PROGRAM(PATIENT) {
    OK(whr_disk_cache_check(here.device));
    assert_int_equal(launch_from(kept_stamp(1), 1), BUILT);
    if (!mock) close_fixture(NULL); // other rigs take live objects for leaks
    exit(0);
  }
  IN_PROGRAM(DEFAULTS) {
    EXPECT_STAMP(1, FROM_DISK);
    whr_kernel *kernel = kept_stamp(2);
    assert_int_equal(launch_from(kernel, 2), BUILT);
    OK(whr_context_evict_all(here.context, NULL));
    assert_int_equal(launch_from(kernel, 2), FROM_DISK);
  }
  assert_int_equal(count_files(WHR_DISK_ENTRY), 2);
  assert_int_equal(count_files(WHR_DISK_CLAIM) + count_files(WHR_DISK_TEMPORARY), 0);
}

// Writes all that a program can see of its kernels into a file.
static void observe(const char *path) {
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  whr_image_info image = {.struct_size = sizeof image};
  OK(whr_image_get_info(basic, &image));
  for (size_t k = 0; k < image.kernel_count; k++) {
    whr_kernel *kernel;
    whr_kernel_info info = {.struct_size = sizeof info};
    whr_kernel_build_info built = {.struct_size = sizeof built};
    OK(whr_image_get_kernel_at(basic, k, &kernel));
    OK(whr_kernel_get_info(kept(kernel), &info));
    OK(whr_context_get_build_info(here.context, NULL, kernel, &built));
    (void)fprintf(file, "%s %zu %d %zu %zu %zu\n", info.name, info.arg_count, built.format,
                  built.max_group_size, built.preferred_group_multiple, built.local_memory_size);
  }
  assert_int_equal(fclose(file), 0);

  OK(launch_add(here.queue, kept_basic("add"), here.slots + 1, 5, NULL, NULL));
  OK(whr_queue_launch(here.queue,
                      LAUNCH(kept_basic("reverse"), RANGE_1D(4, 4), whr_arg_pointer(here.slots),
                             whr_arg_local(4 * sizeof(int))),
                      0, NULL, NULL));
  assert_int_equal(read_slot(&here, 2), 5);
}

DEFINE_TEST(cold_and_warm_starts_see_the_same_kernels) {
  IN_PROGRAM(DEFAULTS) observe("cold");
  IN_PROGRAM(DEFAULTS) {
    observe("warm");
    assert_int_equal(cache_of(&here).builds, 0);
  }
  size_t size;
  unsigned char *cold = read_bytes("cold", &size), *warm = read_bytes("warm", &size);
  assert_string_equal((char *)cold, (char *)warm);
  free(cold);
  free(warm);
}

static void run_linked(unsigned stamp, uint64_t builds) {
  whr_image *exporter = module_image(TEST_MODULE_EXPORTER, stamp, NULL);
  whr_image *importer = module_image(TEST_MODULE_IMPORTER, 0, NULL);
  whr_kernel *kernel = new_kernel(importer, "importer");
  uint64_t before = cache_of(&here).builds;
  OK(whr_queue_launch(here.queue, LAUNCH(kernel, ONE_ITEM, whr_arg_pointer(here.slots)), 0, NULL,
                      NULL));
  assert_int_equal(read_slot(&here, 0), stamp);
  assert_int_equal(cache_of(&here).builds - before, builds);
  whr_kernel_release(kernel);
  whr_image_release(importer);
  whr_image_release(exporter);
}

DEFINE_TEST(linked_program_is_keyed_by_all_its_modules) {
  IN_PROGRAM(DEFAULTS) {
    run_linked(1, 1);
    run_linked(2, 1);
    run_linked(1, 0);
  }
}

static void expect_healing(unsigned stamp) {
  EXPECT_STAMP(stamp, BUILT);
  EXPECT_STAMP(stamp, FROM_DISK);
}

DEFINE_TEST(sound_entry_that_the_driver_cannot_use_is_a_miss_and_is_healed) {
  IN_PROGRAM(DEFAULTS) {
    OK(whr_context_warm_kernel(here.context, NULL, kept_basic("add")));
    whr_disk_cache_flush();
    whr_disk_file other = newest_entry();
    size_t size;
    void *other_kernels = whr_disk_get(&other.key, &size);
    assert_non_null(other_kernels);
    whr_disk_remove(&other.key);
    expect_healing(1);
    whr_disk_key key = newest_entry().key;

    // It ends as a true payload does, so that it reaches the driver.
    char junk[256] = "no driver made this";
    const size_t stamp_size = sizeof(whr_disk_key);
    memcpy(junk + sizeof junk - stamp_size, (char *)other_kernels + size - stamp_size, stamp_size);
    whr_disk_put(&key, "forged", junk, sizeof junk);
    expect_healing(1);
    whr_disk_put(&key, "forged", other_kernels, size);
    expect_healing(1);
    free(other_kernels);
  }
}

static size_t random_below(unsigned short seed[3], size_t limit) {
  return (size_t)nrand48(seed) % limit;
}

// `bytes` has room for twice the size. Half of the flips go to the trailer, which is the least of
// it.
static size_t corrupt(unsigned long round, unsigned char *bytes, size_t size) {
  unsigned short seed[3] = {0x330E, (unsigned short)round, (unsigned short)(round >> 16)};
  size_t at = random_below(seed, size), kind = round % 7;
  if (kind == 0) at = size - 1 - random_below(seed, 56);
  if (kind == 2) return at;
  if (kind == 3) return 0;
  if (kind == 4) return size + 1 + at;
  if (kind == 5) memset(bytes + at, 0, size - at);
  size_t end = kind == 6 ? at + 1 + random_below(seed, size - at) : at + 1;
  for (; at < end; at++) bytes[at] ^= 1U << random_below(seed, 8);
  return size;
}

DEFINE_TEST(damaged_entry_is_a_miss_and_is_healed) {
  IN_PROGRAM(DEFAULTS) {
    expect_healing(1);
    whr_disk_file entry = newest_entry();
    for (unsigned long round = 0; round < corruptions; round++) {
      size_t size;
      unsigned char *sound = read_bytes(path_of(&entry), &size), *bytes = calloc(2, size);
      assert_non_null(bytes);
      memcpy(bytes, sound, size);
      size_t new_size = corrupt(round, bytes, size);
      if (new_size == size && memcmp(bytes, sound, size) == 0) bytes[0] ^= 1;
      write_bytes(path_of(&entry), bytes, new_size);
      free(bytes);
      free(sound);
      expect_healing(1);
    }
  }
}

DEFINE_TEST(processes_that_start_together_leave_one_entry) {
  pid_t programs[16];
  const size_t count = getenv("WHERRY_TEST_FULL") ? COUNT(programs) : 2;
  for (size_t i = 0; i < count; i++) {
    programs[i] = start_program((char *[]){DEFAULTS, NULL});
    if (programs[i]) continue;
    run_stamp(1);
    end_program();
  }
  for (size_t i = 0; i < count; i++) expect_success(programs[i]);
  assert_int_equal(count_files(WHR_DISK_ENTRY), 1);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  corruptions = getenv("WHERRY_TEST_FULL") ? 1000 : strtoul(argv[1], NULL, 10);
  const struct CMUnitTest tests[] = {
      FOLDER_TEST(short_program_leaves_its_entry_for_the_next),
      FOLDER_TEST(cold_and_warm_starts_see_the_same_kernels),
      FOLDER_TEST(linked_program_is_keyed_by_all_its_modules),
      FOLDER_TEST(sound_entry_that_the_driver_cannot_use_is_a_miss_and_is_healed),
      FOLDER_TEST(damaged_entry_is_a_miss_and_is_healed),
      FOLDER_TEST(processes_that_start_together_leave_one_entry),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
