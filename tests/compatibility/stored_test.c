// What the release in $STORED wrote must still open. $SAMPLE_PROGRAM is its object, linked today.
#include "tools/shell.h"

static void the_fat_binary_keeps_its_variants_and_runs(void **state) {
  (void)state;
  expect(0, "wherry inspect \"$STORED/triple.fatbin\" | grep -c 'kernel triple(pointer)'");
  assert_string_equal(printed, "3\n");
  expect(0, "\"$LAUNCHER\" \"$STORED/triple.fatbin\"");
  assert_string_equal(printed, "42\n");
}

static void the_object_is_read_and_runs(void **state) {
  (void)state;
  expect(0, "wherry inspect \"$STORED/sample.o\"");
  assert_holds(printed, "\n  spirv ");
  assert_holds(printed, "\n  ptx sm_70");
  expect(0, "\"$SAMPLE_PROGRAM\"");
  assert_string_equal(printed, "42 1\n");
}

static void the_disk_cache_entry_is_found_under_its_key(void **state) {
  (void)state;
  expect(0, "umask 077; mkdir cache; cp \"$STORED\"/*.whr cache;"
            "export WHERRY_DISK_CACHE=1 WHERRY_DISK_CACHE_DIR=cache;"
            "\"$ENTRY\" get; wherry cache verify; wherry cache list");
  assert_holds(printed, "a payload\n");
  assert_holds(printed, "a label");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(the_fat_binary_keeps_its_variants_and_runs),
      SHELL_TEST(the_object_is_read_and_runs),
      SHELL_TEST(the_disk_cache_entry_is_found_under_its_key),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
