// Symbols, renaming and merging. With an argument, which is ptxas, merged PTX is also assembled.
#include "support.h"

#include "image/agreement.h"
#include "image/constants.h"
#include "image/symbols.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAD(version, target) ".version " version "\n.target " target "\n.address_size 64\n"
#define DECLARE(linkage, name) linkage " .func (.param .b32 r) " name "();\n"
#define DEFINE(linkage, name, body)                                                                \
  linkage " .func (.param .b32 r) " name "() { .reg .b32 %r<2>; .reg .pred %p; " body              \
          " st.param.b32 [r], %r0; ret; }\n"
#define CALL(name) "{ .param .b32 got; call.uni (got), " name ", (); ld.param.b32 %r0, [got]; }"

#define DEBUG(file) ".file 1 \"" file "\"\n.section .debug_str { $L__info: .b8 102, 102, 0 }\n"

static const char *ptxas;

static const whr_variant *ptx(const char *text) {
  return read_one(pack_text(WHR_FORMAT_PTX, text));
}

static const whr_symbol *find(const whr_variant *variant, const char *name) {
  return whr_symbol_find(variant, name, strlen(name));
}

// `expected` is like "f:s g:i": strong, weak, kernel, private or import.
static void expect_symbols(const whr_variant *variant, const char *expected) {
  char text[512] = "";
  for (size_t i = 0, at = 0; i < variant->symbol_count; i++)
    at += (size_t)snprintf(text + at, sizeof text - at, "%s%s:%c", i ? " " : "",
                           variant->symbols[i].name, "swkpi"[variant->symbols[i].kind]);
  assert_string_equal(text, expected);
}

// clang-format off
static const char user[] = HEAD("7.2", "sm_70")
    DECLARE(".extern", "f")
    ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n"
    ".extern .global .align 4 .u32 counter;\n"
    ".extern .shared .align 16 .b8 scratch[];\n"
    DEFINE("", "add", CALL("f") "ld.global.u32 %r1, [counter]; @!%p add.s32 %r0, %r0, %r1;\n"
           ".loc 1 2 3\n.loc 1 4 5, function_name $L__info+1, inlined_at 1 2 3\nadd.u32 %r0, %r0, 1;")
    ".global .align 8 .u64 table[2] = {add, add};\n"
    ".visible .entry k() .pragma \"nounroll\"; { .reg .b32 %r<1>; " CALL("add") " ret; }\n"
    DEBUG("user.cu");

static const char library[] = HEAD("7.8", "sm_80, debug")
    ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n"
    ".extern .shared .align 16 .b8 scratch[];\n"
    DECLARE(".weak", "g")
    ".visible .global .align 4 .u32 counter = 1;\n"
    DEFINE(".visible", "f", CALL("g"))
    DEFINE(".weak", "g", "mov.b32 %r0, 0x0000002A; // whr.constant 3\n"
                         "mov.b32 %r1, 0x0000002A; // whr.constant 3\n")
    DEBUG("library.cu");
// clang-format on

static void ptx_lists_what_it_defines_and_what_no_driver_provides(void **state) {
  (void)state;
  expect_symbols(ptx(user), "add:p counter:i f:i k:p table:p");
  assert_int_equal(ptx(user)->import_count, 2);
  expect_symbols(ptx(library), "counter:s f:s g:w");
}

static void compilers_spirv_imports_no_built_in(void **state) {
  (void)state;
  assert_int_equal(read_one(bytes_load(MODULES "signatures-O0.spv"))->import_count, 0);
  assert_int_equal(read_one(bytes_load(MODULES "closure-O2.spv"))->import_count, 0);
}

static void renaming_ptx_spares_an_opcode_of_the_same_name(void **state) {
  (void)state;
  const whr_variant *variant = ptx(user);
  char *text;
  size_t size;
  assert_int_equal(
      whr_symbols_rename(variant, variant->code, (bool[]){1, 0, 0, 1, 0}, "_2", &text, &size),
      WHR_OK);
  expect_symbols(ptx(text), "add_2:p counter:i f:i k_2:p table:p");
  assert_non_null(strstr(text, "@!%p add.s32"));
  assert_non_null(strstr(text, "\nadd.u32"));
  assert_non_null(strstr(text, "{add_2, add_2}"));
  assert_non_null(strstr(text, "(got), add_2,"));
  free(text);
}

static void renamed_spirv_has_the_same_kernels_under_new_names(void **state) {
  (void)state;
  const whr_variant *variant = read_one(bytes_load(MODULES "signatures-O2.spv"));
  bool chosen[64] = {0};
  chosen[find(variant, "pointers") - variant->symbols] = true;
  char *code;
  size_t size;
  assert_int_equal(whr_symbols_rename(variant, variant->code, chosen, "_abcd", &code, &size),
                   WHR_OK);
  const whr_variant *renamed = read_one(bytes_copy(code, size));
  assert_null(find(renamed, "pointers"));
  assert_string_equal(renamed->kernels[1].name, "pointers_abcd");
  assert_int_equal(renamed->kernels[1].param_count, 3);
  free(code);
}

static void linkage_with_a_word_between_its_name_and_its_kind_is_refused(void **state) {
  (void)state;
  bytes module = bytes_load(MODULES "signatures-O2.spv");
  static const char name[] = "__clang_ocl_kern_imp_pointers";
  unsigned char *at = module.data;
  // Its OpName comes first.
  for (int i = 0; i < 2; i++) {
    at = memmem(at + 1, (size_t)(module.data + module.size - at - 1), name, sizeof name);
    assert_non_null(at);
  }
  at[4] = '\0';
  expect_refusal(module, WHR_ERROR_INVALID_IMAGE, "is not a name and a kind");
}

static bool same_f(const char *a, const char *b) {
  whr_digest digests[2];
  const whr_variant *both[] = {ptx(a), ptx(b)};
  for (size_t i = 0; i < 2; i++) {
    const whr_symbol *f = find(both[i], "f");
    assert_int_equal(whr_symbols_digest(both[i], 1, &f, &digests[i]), WHR_OK);
  }
  return memcmp(&digests[0], &digests[1], sizeof *digests) == 0;
}

static void digest_covers_what_a_function_calls_and_nothing_else(void **state) {
  (void)state;
#define WITH(label, value, more)                                                                   \
  HEAD("7.0", "sm_70")                                                                             \
  more DEFINE("", "h", label ": mov.b32 %r0, " value ";") DEFINE(".visible", "f", CALL("h"))
  assert_true(same_f(WITH("$L__BB0_1", "1", ""), WITH("$L__BB1_1", "1", DEFINE("", "other", ""))));
  assert_true(
      same_f(WITH(".loc 1 2 3\n$L__BB0_1", "1", ""), WITH(".loc 2 2 3\n$L__BB0_1", "1", "")));
  assert_false(same_f(WITH("$L__BB0_1", "1", ""), WITH("$L__BB0_1", "2", "")));
}

static void constant_is_patched_wherever_its_id_stands(void **state) {
  (void)state;
  const whr_variant *variant = ptx(library);
  uint64_t bits[2] = {0};
  whr_spec_set(variant, whr_spec_find(variant, NULL, 3, 4), &(uint32_t){0xFEDC0001}, bits);
  bytes copy = bytes_copy(variant->code, variant->size + 1);
  whr_slots_patch(variant, bits, copy.data);
  assert_non_null(strstr((char *)copy.data, "%r0, 0xFEDC0001;"));
  assert_non_null(strstr((char *)copy.data, "%r1, 0xFEDC0001;"));
}

static void malformed_constants_are_refused(void **state) {
  (void)state;
  expect_refusal(pack_text(WHR_FORMAT_PTX, HEAD("7.0", "sm_70") DEFINE(
                                               "", "f", "mov.b32 %r0, 1; // whr.constant 3\n")),
                 WHR_ERROR_INVALID_IMAGE, "8 digits");
  static const char *const tables[] = {"3 4", "3 0 x", "x 4 y", "4294967296 4 x"};
  for (size_t i = 0; i < COUNT(tables); i++)
    expect_refusal(PACK({WHR_FORMAT_PTX, library, strlen(library), .constants = tables[i]}),
                   WHR_ERROR_INVALID_IMAGE, "<first id> <size> <name>");
}

static char *merged(void) {
  const whr_ptx_text both[] = {{user, strlen(user)}, {library, strlen(library)}};
  char *text;
  size_t size;
  assert_int_equal(whr_ptx_merge(COUNT(both), both, &text, &size), WHR_OK);
  return text;
}

static void merged_ptx_imports_nothing_and_has_the_newest_header(void **state) {
  (void)state;
  char *text = merged();
  expect_symbols(ptx(text), "add:p counter:s f:s g:w k:p table:p");
  assert_memory_equal(text, HEAD("7.8", "sm_80"), strlen(HEAD("7.8", "sm_80")));
  assert_true(!strstr(text, ".file") && !strstr(text, ".loc") && !strstr(text, "$L__info"));
  free(text);
}

static void merged_ptx_assembles(void **state) {
  (void)state;
  char *text = merged();
  char *arguments[] = {(char *)ptxas,       "-arch=sm_90", "-o", "/dev/null",
                       "--input-as-string", text,          NULL};
  pid_t child;
  int status;
  assert_int_equal(posix_spawn(&child, ptxas, NULL, NULL, arguments, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  free(text);
}

// Whichever one differs, and in whichever order they are asked for.
static void each_of_many_definitions_gets_its_own_verdict(void **state) {
  (void)state;
  enum { FUNCTIONS = 10 };
  bytes text =
      bytes_repeat(HEAD("7.0", "sm_70"), ".visible .func f%1$zu() { ret; }\n", FUNCTIONS, "");
  const whr_variant *a = ptx((char *)text.data);
  for (size_t odd = 0; odd < FUNCTIONS; odd++) {
    char name[] = {'f', (char)('0' + odd), '\0'},
         *body = strchr(strstr((char *)text.data, name), '{');
    body[1] = ';';
    const whr_variant *b = ptx((char *)text.data);
    body[1] = ' ';
    whr_agreements known = {0};
    for (size_t i = 0; i < 3 * (size_t)FUNCTIONS; i++) {
      size_t asked = (i < FUNCTIONS ? i : 7 * i) % FUNCTIONS;
      name[1] = (char)('0' + asked);
      bool agree;
      assert_int_equal(whr_definitions_agree(&known, a, b, name, &agree), WHR_OK);
      assert_int_equal(agree, asked != odd);
    }
    whr_agreements_free(&known);
  }
}

static void renaming_ptx_spares_its_header(void **state) {
  (void)state;
  const whr_variant *variant = ptx(HEAD("7.0", "sm_70, debug") ".global .u32 debug;");
  char *text;
  size_t size;
  assert_int_equal(whr_symbols_rename(variant, variant->code, (bool[]){1}, "_2", &text, &size),
                   WHR_OK);
  assert_string_equal(text, HEAD("7.0", "sm_70, debug") ".global .u32 debug_2;");
  free(text);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ptx_lists_what_it_defines_and_what_no_driver_provides),
      cmocka_unit_test(compilers_spirv_imports_no_built_in),
      cmocka_unit_test(each_of_many_definitions_gets_its_own_verdict),
      cmocka_unit_test(renaming_ptx_spares_its_header),
      cmocka_unit_test(renaming_ptx_spares_an_opcode_of_the_same_name),
      cmocka_unit_test(renamed_spirv_has_the_same_kernels_under_new_names),
      cmocka_unit_test(linkage_with_a_word_between_its_name_and_its_kind_is_refused),
      cmocka_unit_test(digest_covers_what_a_function_calls_and_nothing_else),
      cmocka_unit_test(constant_is_patched_wherever_its_id_stands),
      cmocka_unit_test(malformed_constants_are_refused),
      cmocka_unit_test(merged_ptx_imports_nothing_and_has_the_newest_header),
  };
  const struct CMUnitTest with_ptxas[] = {cmocka_unit_test(merged_ptx_assembles)};
  ptxas = argc > 1 ? argv[1] : NULL;
  return ptxas ? cmocka_run_group_tests(with_ptxas, NULL, NULL)
               : cmocka_run_group_tests(tests, NULL, NULL);
}
