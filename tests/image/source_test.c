// OpenCL C without a compiled sibling.
#include "support.h"

static void scan_with(const char *options, const char *text, const char *expected) {
  expect_kernels(read_one(PACK({WHR_FORMAT_OPENCL_C, text, strlen(text), .options = options})),
                 expected);
}

static void scan(const char *text, const char *expected) { scan_with(NULL, text, expected); }

static bytes packed(bytes text) { return PACK(item_of(WHR_FORMAT_OPENCL_C, text, NULL)); }

static void the_scanner_agrees_with_the_compiler(void **state) {
  (void)state;
  const whr_variant *variant = read_one(packed(bytes_load(KERNELS "signatures.cl")));
  expect_kernels(variant, SIGNATURES SHAPE);
  assert_true(variant->kernels[0].indirect);
}

static void text_is_split_as_a_compiler_splits_it(void **state) {
  (void)state;
  scan("\xEF\xBB\xBF#define N 1\r\n// kernel void a() {} \\\r\n kernel void b() {}\r"
       "/* kernel void c() {} */ constant char s[] = \"\\\"kernel void d() {\";\n"
       "ker\\\nnel void/**/k(int a /* , int b */) { char c = '}'; printf(\"}\"); }\n"
       "#if 0\ndon't /*\n#endif\n*/\n#endif\n/**/ # define K kernel /*\n*/ void\nK l() {}",
       "k(v4) l()");
}

static void unicode_spaces_are_blanks(void **state) {
  (void)state;
  scan("\u00a0#define\u2009T\u00a0short\n\u3000kernel\u00a0void caf\u00e9(T\u202fx) {}\n\xE2\x80",
       "caf\u00e9(v2)");
}

static void the_keyword_and_attributes_may_stand_anywhere(void **state) {
  (void)state;
  scan("#define SIZE __attribute__((vec_type_hint(int), __reqd_work_group_size__(2 * 4, 1, 1u)))\n"
       "SIZE kernel void a(void) {} __kernel SIZE void b() {} void kernel SIZE c() {}\n"
       "kernel void d() SIZE {} kernel void (e)(int x) {} __kernel_exec(64, float4) void f() {}\n"
       "kernel __attribute__((intel_reqd_sub_group_size(8), work_group_size_hint(1, 1, 1)))\n"
       "void g(int x __attribute__((unused))) {}",
       "a()[8 1 1] b()[8 1 1] c()[8 1 1] d()[8 1 1] e(v4) f() g(v4)/8");
}

static void a_prototype_defines_nothing_but_passes_on_its_attributes(void **state) {
  (void)state;
  scan("kernel void never(int);\nkernel __attribute__((reqd_work_group_size(1, 2, 3))) void k(int);"
       "struct s { int x; } helper(int kernel_size) { struct s r = {1}; return r; }\n"
       "void k(int n) {}",
       "k(v4)[1 2 3]");
}

static void pointers_are_told_by_their_address_space(void **state) {
  (void)state;
  scan("typedef global float *floats; typedef local int shared;\n"
       "kernel void k(const __global float *restrict a, float constant *const b, local T *c,"
       "global int d[], global float (*e)[4], local int *global *f, floats g, shared *h, int *i,"
       "read_only image2d_t j, sampler_t l, read_only pipe int m, T n) {}",
       "k(p p l p p p p l ? o o o ?)");
}

static void scalars_have_their_sizes_unless_the_device_decides(void **state) {
  (void)state;
  scan("enum e {A, B = 4}; enum big {C = 1L << 40};\n"
       "kernel void k(unsigned a, signed char b, short unsigned int c, long int d, half e,"
       "ushort3 f, ulong8 g, enum e h, enum big i, size_t j, long long l, long double m) {}",
       "k(v4 v1 v2 v8 v2 v8 v64 v4 v v v ?)");
}

static void structs_are_laid_out_or_left_open(void **state) {
  (void)state;
  scan(
      "typedef struct later later; struct later { char a, *global *b, c[3]; };\n"
      "typedef union { char a[5]; int b; } both;\n"
      "struct wide { int a; } __attribute__((aligned(32)));\n"
      "struct outer { struct inner { short x; } a[2]; char b; };\n"
      "kernel void known(later a, both b, struct wide c, struct outer d, struct inner e) {}\n"
      "struct a { int x : 3; }; struct b { char x; int y __attribute__((aligned(16))); };\n"
      "struct c { int x[sizeof(long)]; }; struct d { size_t x; }; struct e { union { int x; }; };\n"
      "typedef float f __attribute__((ext_vector_type(4)));\n"
      "#pragma pack(1)\nstruct g { char x; int y; };\n"
      "kernel void open(struct a a, struct b b, struct c c, struct d d, struct e e, f f,"
      "struct g g, struct missing h) {}",
      "known(v24 v8 v32 v6 v2) open(v v v v v ? v v)");
}

static void macros_make_kernels(void **state) {
  (void)state;
  scan("#define CAT_(a, b) a##b\n#define CAT(a, b) CAT_(a, b)\n#define WIDTH 4\n#define NOTHING\n"
       "#define MAKE(T, n) kernel void add_##T##n(global T *p, CAT(T, n) x) { printf(#T); }\n"
       "#define EACH(F) F(int, ) F(double, 2)\nEACH(MAKE)\nMAKE(char, \n16)\n"
       "#define K(name, ...) kernel void name(int first, ##__VA_ARGS__) {}\n"
       "K(one) K(three, short a, CAT(float, WIDTH) b NOTHING)\n"
       "#define L(name, rest...) kernel void name(rest) {}\nL(two, char a, char b)\n"
       "#define self self\n#define call(x) x\nkernel void self(int call) {}\n"
       "#define T char\n#undef T\ntypedef long T;\n#define P (T t)\nkernel void last P {}",
       "add_int(p v4) add_double2(p v16) add_char16(p v16) one(v4) three(v4 v2 v16) two(v1 v1) "
       "self(v4) last(v8)");
}

static void options_define_macros(void **state) {
  (void)state;
  static const char text[] = "#ifndef T\n#define T char\n#endif\n"
                             "#if ON\nkernel void k(T x) {}\n#endif";
  scan_with("", text, "");
  scan_with("-cl-mad-enable -DON", text, "k(v1)");
  scan_with("-D ON=2 -DT=\"unsigned short\"", text, "k(v2)");
  scan_with("-DON -DT=long -U T", text, "k(v1)");
}

static void conditions_are_decided_where_they_can_be(void **state) {
  (void)state;
  scan("#define N 6\n#ifndef __GUARD_H__\n"
       "#if N % 4 == 1 || defined UNSET || defined(__cplusplus)\nkernel void no1() {}\n"
       "#elif (N << 1) - 2 * 3 >= 0x6 && !UNSET && (N ? ~0 < 0 : 0)\n"
       "#if 0\n#else\nkernel void yes() {}\n#endif\n"
       "#else\nkernel void no2() {}\n#endif\n"
       "#if 0 && __OPENCL_VERSION__ > 100\nkernel void no3() {}\n#endif\n#endif",
       "yes()");
}

static void what_depends_on_the_device_is_weakened(void **state) {
  (void)state;
  scan("#ifdef cl_khr_fp64\ntypedef double real;\n#define SPACE global\n#define N 8\n"
       "kernel void wide(double x) {}\n"
       "#else\ntypedef float real;\n#define SPACE local\n#define N 4\n#endif\n"
       "kernel __attribute__((reqd_work_group_size(N, 1, 1)))\n"
       "void k(global real *a, real b, SPACE int *c, int d) {}\n"
       "#if __OPENCL_C_VERSION__ >= 200\nkernel void two(int a, int b) {\n"
       "#else\nkernel void two(int a) {\n#endif\n}\n"
       "#if -1 < 0u\nkernel void wraps(int a) {}\n#else\nkernel void wraps(long a) {}\n#endif",
       "wide(v8) k(p v ? v4) two(v4 ? ...) wraps(v)");
}

static void conditions_that_bear_on_no_signature_cost_nothing(void **state) {
  (void)state;
  bytes text = bytes_repeat("",
                            "#ifdef cl_a%1$zu\n#pragma OPENCL EXTENSION cl_a : enable\n#endif\n"
                            "void f%1$zu() {\n#ifdef cl_b%1$zu\n{ g(); }\n#endif\n}\n",
                            100, "kernel void k(int n) {}");
  expect_kernels(read_one(packed(text)), "k(v4)");
}

static void with_too_many_conditions_nothing_is_claimed(void **state) {
  (void)state;
  bytes text =
      bytes_repeat("#ifndef cl_first\nkernel void rare(int n) {}\n#endif\n",
                   "#ifdef cl_a%1$zu\n#define A%1$zu\n#endif\n", 100, "kernel void k(int n) {}");
  expect_kernels(read_one(packed(text)), "k(? ...) rare(? ...)");
}

static void an_include_may_define_anything(void **state) {
  (void)state;
  scan("#define EARLY float\n#include \"types.h\"\n#ifndef T\n#define T int\n#endif\n"
       "kernel void a(global real *p, real x, int n, T t) {}\n"
       "kernel void b(int n, MORE_PARAMS) {}\nkernel void c(EARLY x) {}\n"
       "kernel void NAME(d)(int n) {}",
       "a(p ? v4 ?) b(v4 ? ...) c(? ...)");
}

static void syntax_errors_are_left_to_the_driver(void **state) {
  (void)state;
  scan("int x = 1 kernel void a(int n) { if (n) { oops }\nkernel void b(global int *p { ) }\n"
       "} ; struct s { kernel void c(float x) { float kernel = 1; }\n#endif\n#bogus\n"
       "kernel void c(float x) {} kernel void d(char c) { \" /*",
       "a(v4) b(p) c(v4) d(v1)");
}

static void runaway_macros_are_refused(void **state) {
  (void)state;
  expect_refusal(packed(bytes_repeat("", "#define M%1$zu M%2$zu M%2$zu\n", 60, "M0")),
                 WHR_ERROR_INVALID_IMAGE, "expands its macros");
  expect_refusal(packed(bytes_repeat("#define F(x) x\n", "F(", 1000, "")), WHR_ERROR_INVALID_IMAGE,
                 "nest more than");
}

static void macros_in_a_body_are_expanded_only_to_find_its_end(void **state) {
  (void)state;
  bytes text = bytes_repeat("#define BEGIN {\n", "#define M%1$zu M%2$zu M%2$zu\n", 60,
                            "kernel void k() { M0; }");
  expect_kernels(read_one(packed(text)), "k()");
  scan("#define END }\n#define FINISH END\nvoid f() { FINISH typedef char T; kernel void k(T t) {}",
       "k(v1)");
  scan("#define K(n) kernel void n() {}\nvoid unfinished() { K(k)", "k()");
}

static void deep_nesting_does_not_exhaust_the_stack(void **state) {
  (void)state;
  static const char *const openers[][2] = {
      {"#if ", "("}, {"#if ", "!"}, {"#if ", "1?"}, {"typedef int ", "("}, {"", "struct { "}};
  for (size_t i = 0; i < COUNT(openers); i++) {
    bytes text = bytes_repeat(openers[i][0], openers[i][1], 30000, ";\n#endif\nkernel void k() {}");
    expect_kernels(read_one(packed(text)), "k()");
  }
}

static void a_source_can_have_ten_thousand_kernels(void **state) {
  (void)state;
  const whr_variant *variant = read_one(packed(bytes_repeat(
      "#define K(n) kernel void k##n(global int *p) { *p = n; }\n", "K(%1$zu)\n", 10000, "")));
  assert_int_equal(variant->kernel_count, 10000);
  assert_string_equal(variant->kernels[9999].name, "k9999");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_scanner_agrees_with_the_compiler),
      cmocka_unit_test(text_is_split_as_a_compiler_splits_it),
      cmocka_unit_test(unicode_spaces_are_blanks),
      cmocka_unit_test(the_keyword_and_attributes_may_stand_anywhere),
      cmocka_unit_test(a_prototype_defines_nothing_but_passes_on_its_attributes),
      cmocka_unit_test(pointers_are_told_by_their_address_space),
      cmocka_unit_test(scalars_have_their_sizes_unless_the_device_decides),
      cmocka_unit_test(structs_are_laid_out_or_left_open),
      cmocka_unit_test(macros_make_kernels),
      cmocka_unit_test(options_define_macros),
      cmocka_unit_test(conditions_are_decided_where_they_can_be),
      cmocka_unit_test(what_depends_on_the_device_is_weakened),
      cmocka_unit_test(conditions_that_bear_on_no_signature_cost_nothing),
      cmocka_unit_test(with_too_many_conditions_nothing_is_claimed),
      cmocka_unit_test(an_include_may_define_anything),
      cmocka_unit_test(syntax_errors_are_left_to_the_driver),
      cmocka_unit_test(runaway_macros_are_refused),
      cmocka_unit_test(macros_in_a_body_are_expanded_only_to_find_its_end),
      cmocka_unit_test(deep_nesting_does_not_exhaust_the_stack),
      cmocka_unit_test(a_source_can_have_ten_thousand_kernels),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
