#include "support.h"

#include <elf.h>

typedef struct param_record {
  uint8_t format, attribute;
  uint16_t size;
  uint32_t index;
  uint16_t ordinal, offset;
  uint32_t bits;
} param_record;

typedef struct cubin {
  Elf64_Ehdr header;
  char names[16];
  Elf64_Sym symbols[3];
  param_record params[3];
  uint32_t required_size[4];
  Elf64_Shdr sections[7];
} cubin;

#define PART(field) .sh_offset = offsetof(cubin, field), .sh_size = sizeof(((cubin *)0)->field)

// A kernel and a device function, laid out as ptxas does, the last parameter first.
static cubin make_cubin(void) {
  cubin file = {.header = {.e_ident = {0x7F, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1, 0x41, 8},
                           .e_machine = EM_CUDA,
                           .e_flags = 90 << 8 | 4,
                           .e_shoff = offsetof(cubin, sections),
                           .e_shnum = 7},
                .names = "\0scale\0helper",
                .symbols = {{0}, {.st_name = 1, .st_other = 0x10}, {.st_name = 7}},
                .params = {{4, 0x45, 12, 0, 2, 12, 5000},
                           {4, 0x17, 12, 0, 1, 8, 4 << 18 | 0x1F000},
                           {4, 0x17, 12, 0, 0, 0, 8 << 18 | 0x1F000}},
                .required_size = {0x000C1004, 32, 2, 1},
                .sections = {{0},
                             {.sh_type = SHT_STRTAB, PART(names)},
                             {.sh_type = SHT_SYMTAB, .sh_link = 1, PART(symbols)},
                             {.sh_type = SHT_LOPROC, .sh_info = 5, PART(params)},
                             {.sh_type = SHT_LOPROC, .sh_info = 6},
                             {.sh_type = SHT_PROGBITS, .sh_link = 2, .sh_info = 24 << 24 | 1},
                             {.sh_type = SHT_PROGBITS, .sh_link = 2, .sh_info = 2}}};
  file.sections[3].sh_size += sizeof file.required_size;
  return file;
}

static whr_pack_item native(const cubin *file, size_t size) {
  return item_of(WHR_FORMAT_NATIVE, bytes_copy(file, size), "u");
}

static void a_cubin_has_its_own_table_of_kernels(void **state) {
  (void)state;
  cubin file = make_cubin();
  const whr_variant *variant = read_one(PACK(native(&file, sizeof file)));
  expect_kernels(variant, "scale(?8 v4 v5000)[32 2 1]");
  assert_string_equal(variant->arch, "sm_90");
  assert_true(variant->kernels[0].indirect);
  assert_true(variant->ignores_offset);

  file.header.e_ident[EI_ABIVERSION] = 7;
  file.header.e_flags = 75 << 16 | 5 << 8 | 75;
  assert_string_equal(read_one(PACK(native(&file, sizeof file)))->arch, "sm_75");
}

static void a_cubin_takes_what_it_can_from_its_ptx(void **state) {
  (void)state;
  cubin file = make_cubin();
  whr_pack_item ptx = item_of(WHR_FORMAT_PTX, bytes_load(MODULES "signatures-nvcl.ptx"), "u");
  const whr_variant *variant = read_all(PACK(native(&file, sizeof file), ptx))->variants;
  expect_kernels(variant, SIGNATURES);
  assert_false(variant->ignores_offset);
  expect_refusal(PACK(native(&file, sizeof file - 1), ptx), WHR_ERROR_INVALID_IMAGE, "cut short");
}

static void other_native_code_needs_a_sibling(void **state) {
  (void)state;
  expect_refusal(pack_text(WHR_FORMAT_NATIVE, "a driver's binary"), WHR_ERROR_INVALID_IMAGE,
                 "native: its kernels are unknown");
}

static void a_damaged_cubin_is_read_or_refused(void **state) {
  (void)state;
  cubin file = make_cubin();
  size_t refused = 0;
  for (size_t i = 0; i < sizeof file; i++) {
    bytes cut = PACK(native(&file, i ? i : 1));
    assert_int_equal(try_read(cut.data, cut.size), WHR_ERROR_INVALID_IMAGE);

    ((unsigned char *)&file)[i] ^= 0xFF;
    bytes flipped = PACK(native(&file, sizeof file));
    ((unsigned char *)&file)[i] ^= 0xFF;
    refused += try_read(flipped.data, flipped.size) == WHR_ERROR_INVALID_IMAGE;
  }
  assert_in_range(refused, 50, sizeof file - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_cubin_has_its_own_table_of_kernels),
      cmocka_unit_test(a_cubin_takes_what_it_can_from_its_ptx),
      cmocka_unit_test(other_native_code_needs_a_sibling),
      cmocka_unit_test(a_damaged_cubin_is_read_or_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
