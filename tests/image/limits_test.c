// What is at a limit of base/limits.h is read, and what is past it is refused by name.
#include "support.h"

#include "base/file.h"
#include "image/container.h"
#include "image/source/includes.h"
#include "kernels/assembler.h"

#include <sys/mman.h>
#include <unistd.h>

#define PTX_HEAD ".version 7.0 .target sm_70 .address_size 64\n"

static void expect_limit(bytes (*make)(size_t), size_t limit, const char *part_of_message) {
  read_all(make(limit));
  expect_refusal(make(limit + 1), WHR_ERROR_INVALID_IMAGE, part_of_message);
}

static bytes pack_ptx(bytes text) { return PACK(item_of(WHR_FORMAT_PTX, text, NULL)); }

static bytes with_entries(size_t count) {
  return pack_v2(count, WHR_KIND_PTX, bytes_copy(PTX_HEAD, strlen(PTX_HEAD)), "", "");
}

static bytes with_kernels(size_t count) {
  return pack_ptx(bytes_repeat(PTX_HEAD, ".entry k%1$zu{}", count, ""));
}

static bytes with_params(size_t count) {
  return pack_ptx(
      bytes_repeat(PTX_HEAD ".entry k(", ".param .u8 p%1$zu,", count - 1, ".param .u8 p){}"));
}

static void counts_have_limits(void **state) {
  (void)state;
  expect_limit(with_entries, WHR_MAX_ENTRIES, "limit of 65536 entries");
  expect_limit(with_kernels, WHR_MAX_KERNELS, "limit of 65536 kernels");
  expect_limit(with_params, WHR_MAX_PARAMS, "limit of 4096 parameters");
}

enum { ID_INT = 1, ID_SCALAR, ID_FIRST_FREE };

static assembler begin_module(size_t spec_ids) {
  assembler a = {.words = {SpvMagicNumber, 0x00010000}, .count = 5, .next_id = ID_FIRST_FREE};
  OP(&a, SpvOpCapability, SpvCapabilityKernel);
  OP(&a, SpvOpCapability, SpvCapabilityLinkage);
  OP(&a, SpvOpMemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL);
  while (spec_ids--) OP(&a, SpvOpDecorate, ID_SCALAR, SpvDecorationSpecId, (uint32_t)spec_ids);
  OP(&a, SpvOpTypeInt, ID_INT, 32, 0);
  OP(&a, SpvOpSpecConstant, ID_INT, ID_SCALAR, 7);
  return a;
}

static bytes end_module(assembler *a) {
  a->words[3] = a->next_id;
  return bytes_copy(a->words, a->count * sizeof *a->words);
}

static bytes with_id_bound(size_t bound) {
  assembler a = begin_module(0);
  a.next_id = (uint32_t)bound;
  OP(&a, SpvOpTypeVoid, a.next_id - 1);
  return end_module(&a);
}

static bytes with_spec_ids(size_t count) {
  assembler a = begin_module(count);
  return end_module(&a);
}

static bytes with_nested_constants(size_t depth) {
  assembler a = begin_module(1);
  for (; depth--; a.next_id += 2) {
    OP(&a, SpvOpTypeStruct, a.next_id, a.next_id - 2);
    OP(&a, SpvOpSpecConstantComposite, a.next_id, a.next_id + 1, a.next_id - 1);
  }
  return end_module(&a);
}

static void spirv_has_limits(void **state) {
  (void)state;
  expect_limit(with_id_bound, WHR_MAX_ID_BOUND, "is not from 1 to 4194303");
  expect_limit(with_nested_constants, WHR_MAX_CONSTANT_NESTING, "limit of 64 deep");
  expect_limit(with_spec_ids, 1, "has two SpecIds");
}

// With each name looked for in every slot, these would pass the budget.
static bytes with_constants(size_t count) {
  bytes code =
      bytes_repeat(PTX_HEAD ".entry k{", "0x00000000; // whr.constant %1$zu\n", count, "}");
  const char *names = (char *)bytes_repeat("", "%1$zu 4 c%1$zu\n", count, "").data;
  return PACK({WHR_FORMAT_PTX, code.data, code.size, .constants = names});
}

static void constants_have_a_limit(void **state) {
  (void)state;
  expect_limit(with_constants, WHR_MAX_CONSTANTS, "limit of 262144 specialization constants");
}

static bytes with_nested_macros(size_t depth) {
  const char *closers = (char *)bytes_repeat("1", ")", depth, "").data;
  return PACK(
      item_of(WHR_FORMAT_OPENCL_C, bytes_repeat("#define F(x) x\n", "F(", depth, closers), NULL));
}

static void macros_have_a_limit(void **state) {
  (void)state;
  expect_limit(with_nested_macros, WHR_MAX_MACRO_NESTING, "limit of 256 deep");
}

// Each file is `body`, in which %2$zu is the number of the next, and the last is `innermost`.
static whr_status inline_chain(size_t count, const char *body, const char *innermost) {
  char *names = (char *)bytes_repeat("", "%1$03zu|", count, "").data;
  char *texts = (char *)bytes_repeat("", body, count - 1, innermost).data;
  whr_include files[WHR_MAX_INCLUDE_NESTING];
  for (size_t i = 0; i < count; i++)
    files[i] = (whr_include){strsep(&names, "|"), strsep(&texts, "|"), 0};
  whr_inlined result;
  whr_status status = whr_inline(&(whr_inline_settings){.file_count = count, .files = files}, NULL,
                                 "main", "#include <000>\n", &result);
  free(result.text);
  return status;
}

#define NEXT "#include <%2$03zu> // from %1$zu\n"

static void includes_have_limits(void **state) {
  (void)state;
  assert_int_equal(inline_chain(WHR_MAX_INCLUDE_NESTING - 1, NEXT "|", ""), WHR_OK);
  assert_int_equal(inline_chain(WHR_MAX_INCLUDE_NESTING, NEXT "|", ""), WHR_ERROR_INVALID_VALUE);
  assert_non_null(strstr(whr_error_message(), "limit of 200 deep"));

  const char *comment = (char *)bytes_repeat("/*", "%1$63zu\t", 16384, "*/").data;
  assert_int_equal(inline_chain(40, NEXT NEXT "|", comment), WHR_ERROR_INVALID_VALUE);
  assert_non_null(strstr(whr_error_message(), "limit of 64 MiB"));
}

static whr_status count_read(void *count, const char *path) {
  (void)path;
  ++*(size_t *)count;
  return WHR_OK;
}

static void a_file_that_adds_nothing_is_not_read_again(void **state) {
  (void)state;
  int file = memfd_create("header", 0);
  char include[64];
  (void)snprintf(include, sizeof include, "#include \"/proc/self/fd/%d\"\n", file);
  assert_true(dprintf(file, "#pragma once\n%s%s", include, include) > 0);
  size_t reads = 0;
  const whr_inline_settings settings = {.on_include = count_read, .user = &reads};
  const char *text = (char *)bytes_repeat("#if A\n", include, 1, "#endif\n").data;
  whr_inlined result;
  assert_int_equal(whr_inline(&settings, NULL, "main", text, &result), WHR_OK);
  assert_int_equal(reads, 1);
  free(result.text);
  close(file);
}

// No page of the code is readable, so the refusal cannot have waited for a pass over it.
static void expect_refused_unread(const char *format, size_t size, const char *limit) {
  bytes head = pack_v2(1, 0, bytes_copy("", 0), "wherry.format", format);
  size_t page = (size_t)sysconf(_SC_PAGESIZE), total = head.size + size;
  bytes_put(head, WHR_HEADER_BLOB_SIZE, 8, total);
  bytes_put(head, WHR_HEADER_SIZE + WHR_ENTRY_CODE_SIZE, 8, size);
  char *memory = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_true(memory != MAP_FAILED && mprotect(memory, page, PROT_READ | PROT_WRITE) == 0);
  const void *data = memcpy(memory + page - head.size, head.data, head.size);
  assert_int_equal(whr_fatbin_read(data, total, &(whr_fatbin){0}), WHR_ERROR_INVALID_IMAGE);
  assert_non_null(strstr(whr_error_message(), limit));
  munmap(memory, page + size);
}

static void sizes_are_refused_before_anything_is_read(void **state) {
  (void)state;
  expect_refused_unread("opencl-c", WHR_MAX_SOURCE_SIZE + 1, "the limit is 64 MiB");
  expect_refused_unread("spirv", WHR_MAX_MODULE_SIZE + 1, "the limit is 1024 MiB");
  expect_refused_unread("spirv", WHR_MAX_FILE_SIZE, "the limit is 4096 MiB");

  void *data;
  size_t size;
  const whr_pack_item item = {.format = WHR_FORMAT_NATIVE, .code = "", .size = SIZE_MAX};
  assert_int_equal(whr_fatbin_write(1, &item, &data, &size), WHR_ERROR_INVALID_IMAGE);
  assert_non_null(strstr(whr_error_message(), "the limit is 1024 MiB"));

  int file = memfd_create("holes", 0);
  assert_int_equal(ftruncate(file, WHR_MAX_FILE_SIZE + 1), 0);
  char path[32];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  assert_int_equal(whr_file_read(path, &data, &size), WHR_ERROR_IO);
  assert_non_null(strstr(whr_error_message(), "limit of 4096 MiB"));
  close(file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(counts_have_limits),
      cmocka_unit_test(spirv_has_limits),
      cmocka_unit_test(constants_have_a_limit),
      cmocka_unit_test(macros_have_a_limit),
      cmocka_unit_test(includes_have_limits),
      cmocka_unit_test(a_file_that_adds_nothing_is_not_read_again),
      cmocka_unit_test(sizes_are_refused_before_anything_is_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
