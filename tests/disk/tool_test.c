// wherry cache, on the mock. $PROGRAM launches two kernels, of which one is linked.
#include "tools/shell.h"

#define WARM "wherry cache warm \"$PROGRAM\" importer.spv exporter.spv"

static void an_empty_cache_is_shown_and_not_created(void **state) {
  (void)state;
  expect(0, "wherry cache; for action in list verify trim purge; do wherry cache $action; done;"
            "test ! -e cache");
  assert_holds(printed, "/cache: on, 0 entries, 0 of 1073741824 bytes\nmock:0 Mock GPU: cached\n");
  const cJSON *root = expect_json(0, "WHERRY_DEVICE_SELECTOR=mock:1 wherry cache show --json");
  assert_string_equal(json_at(root, "devices.0.cached"), "false");
  assert_holds(json_at(root, "devices.0.reason"), "no native code");
}

static void a_warmed_program_builds_nothing(void **state) {
  (void)state;
  expect(0, "\"$PROGRAM\" write;" WARM);
  assert_holds(complained, "] built importer\n");
  expect(0, "WHERRY_STATS=stats \"$PROGRAM\"");
  const cJSON *root = expect_json(0, "cat stats");
  assert_string_equal(json_at(root, "builds"), "0");
  assert_string_equal(json_at(root, "disk_hits"), "2");
  root = expect_json(0, WARM " --json \"$TOOL_DIR/wherry\"");
  assert_string_equal(json_at(root, "devices.0.built"), "0");
  assert_string_not_equal(json_at(root, "devices.0.found"), "0");
}

static void folders_may_have_any_name_and_settings_stray_blanks(void **state) {
  (void)state;
  expect(0, MAKE_ODD_FOLDER
         "cp \"$WHERRY_TEST_PLUGIN\" \"$ODD\"; export WHERRY_PLUGIN_PATH=\"$ODD : \" "
         "WHERRY_DISK_CACHE=' On\r' WHERRY_DISK_CACHE_DIR=\" $ODD/cache \";"
         "\"$PROGRAM\" write;" WARM "; WHERRY_STATS=\"$ODD/stats\r\" \"$PROGRAM\";"
         "wherry cache --json >shown; cp \"$ODD/stats\" .; ls \"$ODD\"/cache/*.whr");
  assert_string_equal(json_at(expect_json(0, "cat stats"), "disk_hits"), "2");
  assert_holds(json_at(expect_json(0, "cat shown"), "folder"),
               "/a \\\"b\\\" 'c $d #e %s f\\\\g \xc3\xa9\xef\xbf\xbd/cache");
}

// $OUTER links $INNER, which it finds beside itself. Fat binaries are appended to copies of them.
static void linked_libraries_are_found_and_each_serves_its_own_imports_first(void **state) {
  (void)state;
#define EMBED(module, library)                                                                     \
  "wherry pack -o packed " module "; cat packed >>lib/" library "; echo >>lib/" library ";"
  expect(0, "\"$PROGRAM\" write; mkdir lib; cp \"$OUTER\" lib/outer.so;" EMBED("importer.spv",
                                                                               "outer.so"));
  expect_complaint(1, "wherry cache warm lib/outer.so",
                   "cannot find the library libdisk_back_end.so");
  expect(0, "cp \"$INNER\" lib;" EMBED("rival.spv", "libdisk_back_end.so"));
  expect(0, "wherry cache warm lib/outer.so");
  expect(0, EMBED("exporter.spv", "outer.so") "wherry cache warm lib/outer.so");
  expect(0, "WHERRY_STATS=stats \"$PROGRAM\"");
  assert_string_equal(json_at(expect_json(0, "cat stats"), "disk_hits"), "1");
}

static void warming_that_achieves_nothing_fails(void **state) {
  (void)state;
  expect(0, "\"$PROGRAM\" write");
  expect_complaint(1, "WHERRY_DISK_CACHE=0 " WARM, "WHERRY_DISK_CACHE='0' turns");
  expect_complaint(1, "WHERRY_DISK_CACHE_MAX_BYTES=10 " WARM, "did not stay");
  expect_complaint(1, "WHERRY_DISK_CACHE_DIR=/dev/null/x " WARM, "cannot open '/dev/null/x'");
  expect_complaint(1, "WHERRY_DEVICE_SELECTOR=mock:9 " WARM, "mock:9");
  expect_complaint(1, "WHERRY_DEVICE_SELECTOR=mock:1 wherry cache warm \"$SAMPLE_SPV\"",
                   "no device can run");
  expect_complaint(1, WARM " absent", "cannot read 'absent'");
  expect_complaint(1, "wherry cache warm \"$TOOL_DIR/wherry\"", "holds no fat binary");
  expect_complaint(1, "echo text >text; wherry cache warm text", "neither a fat binary");
}

static void a_damaged_entry_is_named_until_it_is_rebuilt(void **state) {
  (void)state;
  expect(0, "wherry cache warm \"$SAMPLE_SPV\"; wherry cache verify; wherry cache list");
  assert_holds(printed, "1 entry checked, 0 damaged\n");
  assert_holds(printed, " spirv with scale, for Mock GPU (mock)\n");
  expect(1, "echo >>$(ls cache/*.whr); wherry cache verify");
  assert_holds(printed, "damaged: its checksum is wrong\n1 entry checked, 1 damaged\n");
  assert_holds(json_at(expect_json(1, "wherry cache verify --json"), "damaged.0.file"), ".whr");
  assert_holds(json_at(expect_json(0, "wherry cache list --json"), "entries.0.fault"), "checksum");
  expect(0, "wherry cache warm \"$SAMPLE_SPV\"; wherry cache verify");
}

static void purge_and_trim_delete_nothing_but_the_caches_own_files(void **state) {
  (void)state;
  expect(0, "wherry cache warm \"$SAMPLE_SPV\" >/dev/null; cd cache; key=0123456789abcdef;"
            "touch notes.whr $key$key.whr.bak $key$key.whr-old; mkdir $key$key.whr");
  expect(0, "wherry cache trim");
  assert_string_equal(printed, "removed 0 entries, 0 bytes\n");
  const char *trim = "WHERRY_DISK_CACHE_MAX_BYTES=1 wherry cache trim --json";
  assert_string_equal(json_at(expect_json(0, trim), "removed"), "1");
  expect(0, "wherry cache warm \"$PROGRAM\"; wherry cache purge");
  assert_string_equal(json_at(expect_json(0, "wherry cache --json"), "entries"), "0");
  expect(0, "ls -A cache | wc -l");
  assert_string_equal(printed, "4\n");
  expect_complaint(1, "chmod go+w cache; wherry cache purge", "is not trusted");
}

static void a_wrong_command_line_or_setting_is_named(void **state) {
  (void)state;
  expect_complaint(2, "wherry cache clear", "unknown action 'clear'");
  expect_complaint(2, "wherry cache purge all", "unexpected argument 'all'");
  expect_complaint(2, "wherry cache warm", "name the files");
  expect_complaint(1, "WHERRY_DISK_CACHE=maybe wherry cache", "WHERRY_DISK_CACHE='maybe'");
  expect_complaint(1, "WHERRY_DISK_CACHE_MAX_BYTES=-1 wherry devices", "_MAX_BYTES='-1'");
  expect_complaint(1, "WHERRY_DISK_CACHE_WAIT=1h wherry devices", "_WAIT='1h'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(an_empty_cache_is_shown_and_not_created),
      SHELL_TEST(a_warmed_program_builds_nothing),
      SHELL_TEST(folders_may_have_any_name_and_settings_stray_blanks),
      SHELL_TEST(linked_libraries_are_found_and_each_serves_its_own_imports_first),
      SHELL_TEST(warming_that_achieves_nothing_fails),
      SHELL_TEST(a_damaged_entry_is_named_until_it_is_rebuilt),
      SHELL_TEST(purge_and_trim_delete_nothing_but_the_caches_own_files),
      SHELL_TEST(a_wrong_command_line_or_setting_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
