#include "support.h"

enum { KIND_NONE, KIND_OBJECT, KIND_BITCODE, KIND_FATBINARY = 4, KIND_SPIRV = 6, KIND_LATER = 99 };

static bytes spirv(void) { return bytes_load(MODULES "FP64.spv"); }
static bytes ptx(void) { return bytes_load(MODULES "signatures-nvcl.ptx"); }

static void what_is_written_is_read_back(void **state) {
  (void)state;
  bytes code = spirv();
  const whr_fatbin *fatbin = read_all(
      PACK({.format = WHR_FORMAT_SPIRV, code.data, code.size, "t", "a", "dir/k.cl", "-DX=\"1 2\""},
           item_of(WHR_FORMAT_PTX, ptx(), NULL)));
  assert_int_equal(fatbin->container_version, 1);
  assert_int_equal(fatbin->variant_count, 2);
  const whr_variant *first = &fatbin->variants[0], *second = &fatbin->variants[1];
  assert_int_equal(first->format, WHR_FORMAT_SPIRV);
  assert_int_equal(first->size, code.size);
  assert_memory_equal(first->code, code.data, code.size);
  assert_string_equal(first->triple, "t");
  assert_string_equal(first->arch, "a");
  assert_string_equal(first->unit, "dir/k.cl");
  assert_string_equal(first->options, "-DX=\"1 2\"");
  assert_int_equal(second->format, WHR_FORMAT_PTX);
  assert_int_equal(strlen(second->code), second->size);
  assert_string_equal(second->triple, "nvptx64-nvidia-nvcl");
  assert_string_equal(second->arch, "sm_70");
  assert_string_equal(second->unit, "");
  assert_string_equal(second->options, "");
}

static void the_same_items_give_the_same_bytes(void **state) {
  (void)state;
  bytes first = PACK(item_of(WHR_FORMAT_PTX, ptx(), "u"));
  bytes second = PACK(item_of(WHR_FORMAT_PTX, ptx(), "u"));
  assert_int_equal(first.size, second.size);
  assert_memory_equal(first.data, second.data, first.size);
}

static void the_writer_refuses_what_is_no_module(void **state) {
  (void)state;
  const whr_pack_item items[] = {{.format = whr_format_detect("x", 1), .code = "x", .size = 1},
                                 {.format = WHR_FORMAT_PTX, .size = 1},
                                 {.format = WHR_FORMAT_PTX, .code = "x"}};
  void *data;
  size_t size;
  assert_int_equal(whr_fatbin_write(0, items, &data, &size), WHR_ERROR_INVALID_VALUE);
  for (size_t i = 0; i < COUNT(items); i++) {
    assert_int_equal(whr_fatbin_write(1, &items[i], &data, &size), WHR_ERROR_INVALID_VALUE);
    assert_null(data);
  }
}

static void blobs_of_both_versions_follow_each_other_at_any_alignment(void **state) {
  (void)state;
  bytes v1 = PACK(item_of(WHR_FORMAT_PTX, ptx(), NULL));
  bytes v2 = pack_v2(2, KIND_SPIRV, spirv(), "arch", "pvc");
  for (size_t padding = 0; padding < 9; padding++) {
    bytes row = bytes_join(bytes_join(v2, padding, v1), padding, (bytes){v1.data, 0});
    bytes shifted = bytes_join((bytes){v1.data, 0}, padding, row);
    const whr_fatbin *fatbin = read_all((bytes){shifted.data + padding, row.size});
    assert_int_equal(fatbin->container_version, 2);
    assert_int_equal(fatbin->variant_count, 3);
    assert_string_equal(fatbin->variants[1].arch, "pvc");
    assert_int_equal((uintptr_t)fatbin->variants[1].code % 8, 0);
    expect_kernels(&fatbin->variants[1], "k(p)");
    expect_kernels(&fatbin->variants[2], SIGNATURES);
  }
  expect_refusal(bytes_join(v1, 3, bytes_copy("junk", 4)), WHR_ERROR_INVALID_IMAGE,
                 "neither a blob nor padding");
}

static void code_of_no_stated_kind_is_told_by_its_bytes(void **state) {
  (void)state;
  assert_int_equal(read_one(pack_v2(1, KIND_NONE, spirv(), "k", ""))->format, WHR_FORMAT_SPIRV);
  assert_int_equal(read_one(pack_v2(1, KIND_OBJECT, spirv(), "k", ""))->format, WHR_FORMAT_SPIRV);
  const whr_variant *text = read_one(pack_v2(1, KIND_NONE, ptx(), "k", ""));
  assert_int_equal(text->format, WHR_FORMAT_PTX);
  assert_string_equal(text->arch, "sm_70");

  assert_int_equal(whr_format_detect("\x07\x23\x02\x03", 4), WHR_FORMAT_SPIRV);
  assert_int_equal(whr_format_detect("\x03\x02\x23\x07", 3), 0);
  assert_int_equal(whr_format_detect("\177ELF", 4), WHR_FORMAT_NATIVE);
  assert_int_equal(whr_format_detect("/**/ .version", 13), WHR_FORMAT_PTX);
  assert_int_equal(whr_format_detect("// .version", 11), 0);
  assert_int_equal(whr_format_detect(NULL, 0), 0);
}

static void entries_that_cannot_run_are_passed_over_or_named(void **state) {
  (void)state;
  bytes bitcode = bytes_load(MODULES "closure-O2.bc");
  bytes useless = pack_v2(1, KIND_BITCODE, bitcode, "k", "");
  const bytes others[] = {pack_v2(1, KIND_NONE, bitcode, "k", ""),
                          pack_v2(1, KIND_FATBINARY, bytes_copy("P\xEDU\xBA", 4), "k", ""),
                          pack_v2(1, KIND_SPIRV, (bytes){bitcode.data, 0}, "k", "metadata"),
                          pack_v2(1, KIND_LATER, spirv(), "k", ""),
                          pack_v2(1, KIND_NONE, spirv(), "wherry.format", "later")};
  for (size_t i = 0; i < COUNT(others); i++) useless = bytes_join(useless, 0, others[i]);
  expect_refusal(useless, WHR_ERROR_INVALID_IMAGE,
                 "only 2 entries of LLVM bitcode and 1 entry in CUDA's or HIP's own container and "
                 "1 entry without code and 2 entries of an unknown format");
  expect_kernels(read_one(bytes_join(useless, 0, pack_v2(1, KIND_SPIRV, spirv(), "k", ""))),
                 "k(p)");
}

static void other_files_are_named_for_what_they_are(void **state) {
  (void)state;
  expect_refusal(ptx(), WHR_ERROR_INVALID_IMAGE, "it is PTX");
  expect_refusal(bytes_load(MODULES "closure-O2.bc"), WHR_ERROR_INVALID_IMAGE, "LLVM bitcode");
  expect_refusal(bytes_copy("\177ELF", 4), WHR_ERROR_INVALID_IMAGE, "an ELF file");
  expect_refusal(bytes_copy("kernel", 6), WHR_ERROR_INVALID_IMAGE, "begins with 6b 65 72 6e");
  expect_refusal(bytes_copy("", 0), WHR_ERROR_INVALID_IMAGE, "empty");
  whr_fatbin fatbin;
  assert_int_equal(whr_fatbin_read(NULL, 8, &fatbin), WHR_ERROR_INVALID_VALUE);
}

static void no_offset_or_size_can_lead_outside_the_blob(void **state) {
  (void)state;
  // The header's last three fields, the entry's last four, and the string's three.
  static const size_t fields[] = {8, 16, 24, 40, 48, 56, 64, 72, 80, 88};
  bytes good = pack_v2(1, KIND_SPIRV, spirv(), "arch", "x");
  const uint64_t values[] = {good.size + 1, 1ULL << 32, 1ULL << 61, 1ULL << 63, -8ULL, -1ULL};
  for (size_t f = 0; f < COUNT(fields); f++) {
    for (size_t v = 0; v < COUNT(values); v++) {
      bytes bad = bytes_copy(good.data, good.size);
      bytes_put(bad, fields[f], 8, values[v]);
      expect_refusal(bad, WHR_ERROR_INVALID_IMAGE, f ? "outside" : "cut short");
    }
  }
  bytes_put(good, 4, 4, 3);
  expect_refusal(good, WHR_ERROR_INVALID_IMAGE, "version 3");
}

static void entries_that_share_one_large_payload_are_refused_early(void **state) {
  (void)state;
  bytes padded =
      bytes_repeat(".version 7.0 .target sm_70 .address_size 64", "%1$1023zu\n", 1024, "");
  assert_int_equal(read_all(pack_v2(4, KIND_NONE, padded, "k", ""))->variant_count, 4);
  expect_refusal(pack_v2(10000, KIND_NONE, padded, "k", ""), WHR_ERROR_INVALID_IMAGE,
                 "many times its size");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_is_written_is_read_back),
      cmocka_unit_test(the_same_items_give_the_same_bytes),
      cmocka_unit_test(the_writer_refuses_what_is_no_module),
      cmocka_unit_test(blobs_of_both_versions_follow_each_other_at_any_alignment),
      cmocka_unit_test(code_of_no_stated_kind_is_told_by_its_bytes),
      cmocka_unit_test(entries_that_cannot_run_are_passed_over_or_named),
      cmocka_unit_test(other_files_are_named_for_what_they_are),
      cmocka_unit_test(no_offset_or_size_can_lead_outside_the_blob),
      cmocka_unit_test(entries_that_share_one_large_payload_are_refused_early),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
