// Help, versions and exit codes of both tools, and the manual pages in $MAN_DIR.
#include "tools/shell.h"

#define COMMANDS "$(wherry --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p')"
#define EXITS(code, command) "s=0; " command " || s=$?; test $s = " #code ";"

// Every word of the help is in the page's text, which holds no mark-up.
#define PAGE_HOLDS(help, page)                                                                     \
  "words() { tr -s ' \\n' '\\n\\n' | tr -d : | tr A-Z a-z | sort -u; };"                           \
  "sed -e 's/^[.][A-Z]* //; s/\\\\&//g; s/\\\\-/-/g; s/\\\\(ti/~/g' -e \"s/\\\\\\\\(aq/'/g\" "     \
  "\"$MAN_DIR/" page "\" | words >page; { " help "; } | words | comm -23 - page"

static void every_command_answers_alike(void **state) {
  (void)state;
  expect(0, "for c in " COMMANDS "; do echo $c; wherry $c --help >help; grep -q '^Examples:' help;"
            "grep -q -- --json help; wherry help $c | cmp - help;"
            "test \"$(wherry $c --version)\" = 'wherry " VERSION
            "';" EXITS(2, "wherry $c --unheard-of") EXITS(2, "wherry $c --json=yes")
                EXITS(1, "wherry $c --help >/dev/full") EXITS(1, "wherry $c --version >&-") "done");
  assert_string_equal(printed, "cache\ndevices\ndoctor\ninspect\npack\n");
  assert_holds(complained, "option '--json=yes' takes no value");
  assert_string_equal(json_at(expect_json(0, "wherry --version --json"), "version"),
                      "\"" VERSION "\"");
  expect_complaint(2, "wherry --json devices", "the command must come first");
  expect_complaint(2, "wherry help nothing", "no help on 'nothing'");
  expect_complaint(2, "wherry doctor --timeout 0", "1 to 86400 seconds");
  expect_complaint(2, "wherry doctor --timeout 5m", "not '5m'");
  expect_complaint(2, "wherry doctor gpu", "unexpected argument");
}

static void a_closed_stream_is_not_mistaken_for_a_file(void **state) {
  (void)state;
  put_file("k.cl", "kernel void k() {}");
  assert_string_equal(json_at(expect_json(0, "wherry pack --json -o a k.cl"), "variants"), "1");
  expect(0, "wherry pack -o b k.cl <&- >&- 2>&-; cmp a b");
  expect_complaint(1, "wherry pack --json -o c k.cl >&-", "cannot write to standard output");
  expect_complaint(1, "WHERRY_CLANG=absent wherry doctor >&-", "cannot write to standard output");
}

static void the_pages_hold_all_the_help(void **state) {
  (void)state;
  expect(0,
         PAGE_HOLDS("wherry --help; for c in " COMMANDS "; do wherry help $c; done", "wherry.1"));
  assert_string_equal(printed, "usage\n");
  expect(0, PAGE_HOLDS("wherry help settings", "wherry-settings.7"));
  assert_string_equal(printed, "");
  assert_string_equal(complained, "");
}

static void the_manual_knows_every_setting_and_check(void **state) {
  (void)state;
  expect(0,
         "wherry help settings | grep -E '^  WHERRY_[A-Z_]*$' >names; test -s names;"
         "for name in $(cat names); do grep -qr \"$name\\>\" \"$SOURCE/docs\" || echo $name; done;"
         "grep -ohE '\"[a-z]+[.][a-z_]+\",' \"$SOURCE\"/src/tools/doctor/*.c | tr -d '\",' >checks;"
         "test -s checks; for check in $(cat checks); do "
         "grep -qF $check \"$SOURCE/docs/troubleshooting.md\" || echo $check; done");
  assert_string_equal(printed, "");
}

static void the_compiler_answers_too(void **state) {
  (void)state;
  expect(0, "wherry-c++ --help | grep -x Examples:; wherry-c++ --version");
  assert_holds(printed, "\nwherry-c++ " VERSION "\n");
  assert_holds(printed, "clang version 22.");
  expect(0, "WHERRY_CLANG=/absent wherry-c++ --version");
  assert_holds(printed, "clang 22 was not found");
  const cJSON *root = expect_json(0, "WHERRY_LIBCLC=/absent wherry-c++ --version --json");
  assert_string_equal(json_at(root, "version"), "\"" VERSION "\"");
  assert_string_equal(json_at(root, "libclc"), "null");
  assert_holds(json_at(root, "clang"), "clang");
  expect_complaint(1, "wherry-c++ --help >/dev/full", "cannot write to standard output");
  expect_complaint(1, "wherry-c++ --version >&-", "cannot write to standard output");
  expect_complaint(1, "wherry-c++", "no input files");
  expect_complaint(1, "wherry-c++ --unheard-of", "--unheard-of");
  expect(0, PAGE_HOLDS("wherry-c++ --help", "wherry-c++.1"));
  assert_string_equal(printed, "usage\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(every_command_answers_alike),
      SHELL_TEST(a_closed_stream_is_not_mistaken_for_a_file),
      SHELL_TEST(the_pages_hold_all_the_help),
      SHELL_TEST(the_manual_knows_every_setting_and_check),
      SHELL_TEST(the_compiler_answers_too),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
