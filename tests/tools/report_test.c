// wherry inspect and wherry devices, and the command line of all commands. $SAMPLE_ARCHIVE embeds
// two fat binaries, and the devices are the mock's.
#include "tools/shell.h"

#define KERNEL "    kernel scale(pointer, value:8, local), group 8x2x1\n"

static void help_and_version_go_to_standard_output(void **state) {
  (void)state;
  expect(0, "wherry --version");
  assert_string_equal(printed, "wherry " VERSION "\n");
  expect(0,
         "for command in '' devices pack inspect; do wherry $command --help | grep Examples; done");
  assert_string_equal(complained, "");
}

static void a_wrong_command_line_exits_with_2(void **state) {
  (void)state;
  expect_complaint(2, "wherry", "no command");
  expect_complaint(2, "wherry unpack", "unknown command 'unpack'");
  expect_complaint(2, "wherry devices --all", "unknown option '--all'");
  expect_complaint(2, "wherry devices -xv", "unknown option '-x'");
  expect_complaint(2, "wherry devices gpu", "unexpected argument 'gpu'");
  expect_complaint(2, "wherry inspect", "Try 'wherry inspect --help'");
  expect_complaint(2, "wherry inspect a b", "exactly one file");
  expect_complaint(2, "wherry pack a.cl", "-o");
  expect_complaint(2, "wherry pack a.cl -o", "'-o' needs a value");
  expect_complaint(2, "wherry pack -o out", "no input");
  expect_complaint(2, "wherry pack -o out --native a.bin", "ARCH=FILE");
}

static void output_that_is_lost_is_a_failure(void **state) {
  (void)state;
  expect_complaint(1, "wherry --help >/dev/full", "cannot write to standard output");
  expect_complaint(1, "wherry devices >/dev/full", "cannot write to standard output");
  expect_complaint(1, "wherry inspect \"$SAMPLE_SPV\" >&-", "cannot write to standard output");
}

static void a_bare_module_shows_its_kernels_and_needs(void **state) {
  (void)state;
  expect(0, "wherry inspect \"$SAMPLE_SPV\"");
  assert_holds(printed, "\n  spirv 1.2, ");
  assert_holds(printed, "needs fp64\n" KERNEL);
  const cJSON *root = expect_json(0, "wherry inspect --json \"$SAMPLE_SPV\"");
  assert_string_equal(json_at(root, "images.0.container_version"), "null");
  assert_string_equal(json_at(root, "images.0.variants.0.features"), "[\"fp64\"]");
  assert_string_equal(json_at(root, "images.0.variants.0.kernels"),
                      "[{\"name\":\"scale\",\"readable_name\":\"scale\","
                      "\"arguments\":[{\"kind\":\"pointer\",\"size\":null},"
                      "{\"kind\":\"value\",\"size\":8},{\"kind\":\"local\",\"size\":null}],"
                      "\"argument_count_known\":true,"
                      "\"required_group_size\":[8,2,1],\"required_sub_group_size\":null}]");
}

static void a_count_of_arguments_that_the_device_decides_is_marked(void **state) {
  (void)state;
  put_file("k.cl", "kernel void k(int a\n#ifdef cl_khr_fp64\n, int b\n#endif\n) {}");
  expect(0, "wherry pack -o out k.cl; wherry inspect out");
  assert_holds(printed, "kernel k(value:4, unknown ...)\n");
  const cJSON *root = expect_json(0, "wherry inspect --json out");
  assert_string_equal(json_at(root, "images.0.variants.0.kernels.0.argument_count_known"), "false");
}

static void embedded_fat_binaries_are_found_and_kept_apart(void **state) {
  (void)state;
  put_file("main.c", "int main(void) { return 0; }");
  expect(0, "cp \"$SAMPLE_ARCHIVE\" all.a; ar x all.a; ld -r -o object ./*.o;"
            "$CC -s -shared -o library object; $CC -s -o program main.c object");
  expect(0, "for file in all.a object library program; do wherry inspect $file >report;"
            "echo $(grep -c 'fat binary at offset' report) $(grep -c 'kernel scale' report); done");
  assert_string_equal(printed, "2 3\n2 3\n2 3\n2 3\n");
}

static void stray_magic_bytes_are_not_a_fat_binary(void **state) {
  (void)state;
  put_file("stray.c", "unsigned a[16] = {0xad10ff10}, b[16] = {0xad10ff10, 1}, c = 0xad10ff10;");
  expect_complaint(1, "$CC -c stray.c; wherry inspect stray.o", "holds no fat binary");
  expect_complaint(1, "wherry inspect \"$TOOL_DIR/wherry\"", "holds no fat binary");
  expect_complaint(1, "wherry inspect stray.c", "neither a fat binary nor a SPIR-V module");
  expect_complaint(1, "wherry inspect absent", "cannot read 'absent'");
}

static void a_damaged_embedded_fat_binary_is_an_error(void **state) {
  (void)state;
  // In its version, size, entry offset and code.
  expect(0, "at=$(wherry inspect \"$SAMPLE_ARCHIVE\" | sed -n '1s/.*offset \\([0-9]*\\).*/\\1/p');"
            "for field in 4 12 16 700; do cp \"$SAMPLE_ARCHIVE\" bad.a;"
            "printf Z | dd of=bad.a bs=1 seek=$((at + field)) conv=notrunc status=none;"
            "if wherry inspect bad.a 2>why; then exit 1; fi; grep -q \"at offset $at:\" why; done");
  assert_string_equal(printed, "");
}

static void a_cache_entry_past_the_limit_is_not_read(void **state) {
  (void)state;
  expect(1, "umask 077; mkdir c; truncate -s 1025M c/$(printf %032d 0).whr;"
            "WHERRY_DISK_CACHE_DIR=$PWD/c wherry cache verify");
  assert_holds(printed, "it is too large");
}

static void any_name_stays_one_string_and_one_line(void **state) {
  (void)state;
  expect(0,
         "wherry pack -o out --unit '\"\\\n\xc3\xa9\xff\xc0\xaf\xed\xa0\x80\xe2\x82' \"$SAMPLE\"");
  const cJSON *root = expect_json(0, "wherry inspect --json out");
#define BAD "\xef\xbf\xbd"
  assert_string_equal(json_at(root, "images.0.variants.0.unit"),
                      "\"\\\"\\\\\\n\xc3\xa9" BAD BAD BAD BAD BAD BAD BAD BAD "\"");
  assert_holds(printed, "\\u000a");
  expect(0, "wherry inspect out");
  assert_holds(printed, "unit \"\\\\x0a\xc3\xa9");
}

// The mock's odd name, which is as long as the one that it replaces in the module.
#define ODD_JSON "\"\\\"\\\\%s%n\\n\\u001b" BAD "\""
#define ODD_LINE "\"\\%s%n\\x0a\\x1b\xff"

static void names_of_kernels_and_devices_stay_text(void **state) {
  (void)state;
  put_file("k.cl", "kernel void nine_long(void) {}");
  expect(0, "\"$CLANG\" -c -O2 -target spirv64 k.cl -o k.spv;"
            "LC_ALL=C sed -i 's/nine_long/\"\\\\%s%n\\n\\x1b\\xff/g' k.spv; wherry inspect k.spv");
  assert_holds(printed, "    kernel " ODD_LINE "()\n");
  const cJSON *root = expect_json(0, "wherry inspect --json k.spv");
  assert_string_equal(json_at(root, "images.0.variants.0.kernels.0.name"), ODD_JSON);

  expect(0, "WHERRY_MOCK=odd-name wherry devices --verbose");
  assert_holds(printed, "mock:0 gpu " ODD_LINE " [");
  root = expect_json(0, "WHERRY_MOCK=odd-name wherry devices --json");
  assert_string_equal(json_at(root, "devices.0.name"), ODD_JSON);
  root = expect_json(0, "WHERRY_MOCK=odd-name wherry cache --json");
  assert_string_equal(json_at(root, "devices.0.name"), ODD_JSON);
}

static void each_device_gets_a_line_and_skipped_ones_a_reason(void **state) {
  (void)state;
  expect_complaint(0, "WHERRY_MOCK=unusable wherry devices", "skipped mock: ");
  assert_holds(complained, ": it has no memory");
  expect(0, "wherry devices | sed 's/takes.*]//'");
  assert_string_equal(printed, "mock:0 gpu Mock GPU [Mock Platform;  (default)\n"
                               "mock:1 cpu Mock CPU [Mock Platform; \n");
  expect(0, "wherry devices --verbose | grep -x '  architecture  *mock-cpu'");
}

static void devices_in_json_carry_their_properties(void **state) {
  (void)state;
  const cJSON *root = expect_json(0, "WHERRY_MOCK=unusable wherry devices --json");
  assert_string_equal(json_at(root, "devices.1.index"), "1");
  assert_string_equal(json_at(root, "devices.1.default"), "false");
  assert_string_equal(json_at(root, "devices.0.spirv_version"), "\"1.4\"");
  assert_string_equal(json_at(root, "devices.0.local_memory_size"), "32768");
  assert_holds(json_at(root, "devices.0.features"), "\"device-memory\"");
  assert_holds(json_at(root, "skipped"), "\"reason\":\"it has no memory");
}

static void having_no_device_is_a_failure_with_the_cause(void **state) {
  (void)state;
  expect_complaint(1, "WHERRY_MOCK=nonsense wherry devices", "unknown option 'nonsense'");
  assert_string_equal(printed, "");
  expect_complaint(1, "WHERRY_DEVICE_SELECTOR=gpu wherry devices", "WHERRY_DEVICE_SELECTOR='gpu'");
  const cJSON *root = expect_json(1, "WHERRY_DEVICE_SELECTOR=mock:7 wherry devices --json");
  assert_string_equal(json_at(root, "devices"), "[]");
  assert_holds(complained, "mock:7");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(help_and_version_go_to_standard_output),
      SHELL_TEST(a_wrong_command_line_exits_with_2),
      SHELL_TEST(output_that_is_lost_is_a_failure),
      SHELL_TEST(a_bare_module_shows_its_kernels_and_needs),
      SHELL_TEST(a_count_of_arguments_that_the_device_decides_is_marked),
      SHELL_TEST(embedded_fat_binaries_are_found_and_kept_apart),
      SHELL_TEST(stray_magic_bytes_are_not_a_fat_binary),
      SHELL_TEST(a_damaged_embedded_fat_binary_is_an_error),
      SHELL_TEST(a_cache_entry_past_the_limit_is_not_read),
      SHELL_TEST(any_name_stays_one_string_and_one_line),
      SHELL_TEST(names_of_kernels_and_devices_stay_text),
      SHELL_TEST(each_device_gets_a_line_and_skipped_ones_a_reason),
      SHELL_TEST(devices_in_json_carry_their_properties),
      SHELL_TEST(having_no_device_is_a_failure_with_the_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
