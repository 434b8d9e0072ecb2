#include "support.h"

#define CUDA ".version 8.0\n.target sm_80\n.address_size 64\n"
#define OPENCL ".version 8.0\n.target sm_90, texmode_independent\n.address_size 64\n"

static const whr_variant *ptx(const char *text) {
  return read_one(pack_text(WHR_FORMAT_PTX, text));
}

static void refused(const char *text, const char *why) {
  expect_refusal(pack_text(WHR_FORMAT_PTX, text), WHR_ERROR_INVALID_IMAGE, why);
}

static void clang_gives_the_same_signatures_for_both_triples(void **state) {
  (void)state;
  const whr_variant *nvcl =
      read_one(PACK(item_of(WHR_FORMAT_PTX, bytes_load(MODULES "signatures-nvcl.ptx"), NULL)));
  const whr_variant *cuda =
      read_one(PACK(item_of(WHR_FORMAT_PTX, bytes_load(MODULES "signatures-cuda.ptx"), NULL)));
  expect_kernels(nvcl, SIGNATURES);
  expect_kernels(cuda, SIGNATURES);
  assert_int_equal(nvcl->ptx_target, 70);
  assert_false(nvcl->ptx_exact);
  assert_int_equal(cuda->ptx_target, 90);
  assert_true(cuda->ptx_exact);
  assert_string_equal(cuda->triple, "nvptx64-nvidia-cuda");
  assert_true(cuda->kernels[0].indirect);
}

static void a_family_target_is_exact(void **state) {
  (void)state;
  const whr_variant *variant = ptx(".version 8.8 .target debug, sm_100f .address_size 64");
  assert_int_equal(variant->ptx_target, 100);
  assert_true(variant->ptx_exact);
  assert_string_equal(variant->arch, "sm_100f");
}

static void eight_bytes_are_a_value_only_where_pointers_are_marked(void **state) {
  (void)state;
#define PLAIN ".entry a(.param .u64 p, .param .b64 q, .param .f64 r, .param .b8 s[8]) {}"
  expect_kernels(ptx(CUDA PLAIN), "a(?8 ?8 v8 v8)");
  expect_kernels(ptx(OPENCL PLAIN), "a(v8 v8 v8 v8)");
  expect_kernels(ptx(CUDA PLAIN ".entry b(.param .u64 .ptr .align 1 p) {}"), "a(v8 v8 v8 v8) b(p)");
}

static void every_form_of_parameter_is_read(void **state) {
  (void)state;
  expect_kernels(ptx(OPENCL ".entry k(.param.u64.ptr.global.align 4 a, .param .u64 .ptr .const b,"
                            ".param .u32 .ptr .shared .align 16 c, .param .texref d,"
                            ".param .u64 .ptr .surfref e, .param .samplerref f, .param .v4 .f32 g,"
                            ".param .align 0x10 .u16 h[0x2][010], .param .f16x2 $i, .param .s8 %j,"
                            ".param .b128 l) .maxnreg 8 .pragma \"a\"; .reqntid 16, 4 { ret; }"
                            ".entry bare { ret; }"),
                 "k(p p l o o o v16 v32 v4 v1 v16)[16 4 1] bare()");
}

static void comments_strings_functions_and_declarations_are_no_kernels(void **state) {
  (void)state;
  expect_kernels(ptx("/* .target sm_10 */" CUDA "// .entry a() {\n.file 1 \"{.entry b() \\\" //\"\n"
                     ".extern .entry declared(.param .u32 n);\n.global .u8 t[2] = {1, 2};\n"
                     ".func (.param .b32 r) f(.param .b32 x) { { ret; } }\r\n"
                     ".visible .entry /* ) */ k( // }\n) { ret; }\n.section .debug_str { .b8 0 }\n"
                     ".file 2 \"x.cu\", 1, 2"),
                 "k()");
}

static void offsets_are_ignored_by_code_that_reads_only_the_grid(void **state) {
  (void)state;
  assert_true(ptx(CUDA ".entry k() { mov.u32 %r1, %ctaid.x; } // %envreg3")->ignores_offset);
  assert_true(ptx(CUDA ".func f() { mov.u32 %r1, %nctaid.y; }")->ignores_offset);
  assert_false(
      ptx(CUDA ".entry k() { mov.u32 %r, %ctaid.x; mov.b32 %s, %envreg3; }")->ignores_offset);
  assert_false(ptx(CUDA ".entry k() { mov.u32 %r1, %tid.x; }")->ignores_offset);
}

static void a_terminating_nul_is_not_part_of_the_text(void **state) {
  (void)state;
  bytes text = bytes_copy(CUDA "\0x", sizeof CUDA + 1);
  expect_refusal(PACK(item_of(WHR_FORMAT_PTX, text, NULL)), WHR_ERROR_INVALID_IMAGE, "is a NUL");
  text.size--;
  assert_int_equal(read_one(PACK(item_of(WHR_FORMAT_PTX, text, NULL)))->size, strlen(CUDA));
}

static void faults_are_named(void **state) {
  (void)state;
  refused("kernel void k() {}", "line 1: expected .version");
  refused(CUDA ".entry k() { ret;", "ends before a closing brace");
  refused(CUDA ".entry k() {}}", "line 4: expected a statement, found '}'");
  refused(CUDA ".entry a() { .entry b() {} }", "expected '}'");
  refused(CUDA ".entry k(.param .u32 n", "kernel 'k': it is cut short");
  refused(CUDA ".global .u32 x", "the end of a statement");
  refused(CUDA "/* open", "the end of a comment");
  refused(CUDA ".entry k() {} .entry k() {}", "kernel 'k' is defined twice");
  refused(CUDA ".entry k(.param .b64 a[4294967295][4294967295]) {}", "larger than 4 GiB");
  refused(CUDA ".entry k() .reqntid 0 {}", "has a zero");
  expect_refusal(pack_text(WHR_FORMAT_PTX, ".version 7.0 .target sm_70 .entry k() {}"),
                 WHR_ERROR_UNSUPPORTED, "32-bit");
}

static void a_module_can_have_ten_thousand_kernels(void **state) {
  (void)state;
  bytes text = bytes_repeat(CUDA, ".entry k%1$zu(.param .u32 n) { ret; }\n", 10000, "");
  const whr_variant *variant = read_one(PACK(item_of(WHR_FORMAT_PTX, text, NULL)));
  assert_int_equal(variant->kernel_count, 10000);
  assert_string_equal(variant->kernels[9999].name, "k9999");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(clang_gives_the_same_signatures_for_both_triples),
      cmocka_unit_test(a_family_target_is_exact),
      cmocka_unit_test(eight_bytes_are_a_value_only_where_pointers_are_marked),
      cmocka_unit_test(every_form_of_parameter_is_read),
      cmocka_unit_test(comments_strings_functions_and_declarations_are_no_kernels),
      cmocka_unit_test(offsets_are_ignored_by_code_that_reads_only_the_grid),
      cmocka_unit_test(a_terminating_nul_is_not_part_of_the_text),
      cmocka_unit_test(faults_are_named),
      cmocka_unit_test(a_module_can_have_ten_thousand_kernels),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
