// The kernel table of NVIDIA's cubins, the one native format that can be read without a sibling.
#include "image/reader.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define FIELD(bytes, type, field)                                                                  \
  whr_load((bytes) + offsetof(type, field), sizeof(((type *)0)->field))

enum {
  SYMBOL_IS_ENTRY = 0x10, ///< in st_other
  SECTION_INFO = SHT_LOPROC,
  RECORD_HAS_DATA = 4, ///< a record's format; the others keep their value in its 4-byte head
  ATTRIBUTE_REQUIRED_SIZE = 0x10,
  ATTRIBUTE_PARAM = 0x17,
  ATTRIBUTE_LARGE_PARAM = 0x45
};

typedef struct section {
  uint64_t type, link, name;
  const unsigned char *data;
  size_t size;
} section;

typedef struct cubin {
  const unsigned char *bytes;
  size_t size;
  const unsigned char *headers;
  size_t section_count;
  whr_budget *budget;
} cubin;

whr_target whr_cubin_target(const void *code, size_t size) {
  const unsigned char *bytes = code;
  whr_target target = {0};
  if (size < sizeof(Elf64_Ehdr) || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
      bytes[EI_CLASS] != ELFCLASS64 || FIELD(bytes, Elf64_Ehdr, e_machine) != EM_CUDA)
    return target;
  uint64_t flags = FIELD(bytes, Elf64_Ehdr, e_flags);
  if (bytes[EI_ABIVERSION] >= 8) flags >>= 8;
  (void)snprintf(target.arch, sizeof target.arch, "sm_%u", (unsigned)(flags & 0xFF));
  return target;
}

static whr_status get_section(const cubin *file, uint64_t index, section *out) {
  if (index >= file->section_count) return whr_fail_image("the cubin lacks a section it names");
  const unsigned char *header = file->headers + index * sizeof(Elf64_Shdr);
  *out = (section){FIELD(header, Elf64_Shdr, sh_type), FIELD(header, Elf64_Shdr, sh_link),
                   FIELD(header, Elf64_Shdr, sh_name), file->bytes, 0};
  // Sections of other types may take no room in the file.
  if (out->type != SHT_PROGBITS && out->type != SHT_SYMTAB && out->type != SHT_STRTAB &&
      out->type != SECTION_INFO)
    return WHR_OK;
  uint64_t offset = FIELD(header, Elf64_Shdr, sh_offset), size = FIELD(header, Elf64_Shdr, sh_size);
  if (!whr_fits(offset, size, 1, file->size))
    return whr_fail_image("the cubin is cut short: a section lies outside it");
  out->data += offset;
  out->size = size;
  return WHR_OK;
}

static whr_status read_attributes(const section *info, whr_signature *kernel) {
  for (size_t at = 0; at + 4 <= info->size;) {
    const unsigned char *record = info->data + at, *data = record + 4;
    size_t size = record[0] == RECORD_HAS_DATA ? whr_load(record + 2, 2) : 0;
    at += 4 + size;
    if (at > info->size) return whr_fail_image("an attribute is cut short");
    if (size != 12) continue;
    for (size_t i = 0; i < 3 && record[1] == ATTRIBUTE_REQUIRED_SIZE; i++) {
      kernel->required_local[i] = whr_load(data + 4 * i, 4);
      if (!kernel->required_local[i]) return whr_fail_image("its required group size has a zero");
    }
    if (record[1] != ATTRIBUTE_PARAM && record[1] != ATTRIBUTE_LARGE_PARAM) continue;

    size_t index = whr_load(data + 4, 2);
    if (index >= info->size / 16) return whr_fail_image("parameter %zu is one of fewer", index);
    while (kernel->param_count <= index) WHR_TRY(whr_signature_add_param(kernel, (whr_param){0}));
    uint32_t bytes = (uint32_t)(record[1] == ATTRIBUTE_PARAM ? whr_load(data + 8, 4) >> 18
                                                             : whr_load(data + 8, 2));
    // A pointer looks like any other 8 bytes.
    kernel->params[index] = (whr_param){bytes == 8 ? 0 : WHR_ARG_VALUE, bytes};
  }
  return WHR_OK;
}

// A kernel's attributes name its code's section, which names its symbol.
static whr_status read_kernel(const cubin *file, size_t index, const section *info,
                              whr_variant *variant) {
  uint64_t code = FIELD(file->headers + index * sizeof(Elf64_Shdr), Elf64_Shdr, sh_info);
  if (!code) return WHR_OK; // the attributes of the whole module
  section text, symbols, names;
  WHR_TRY(get_section(file, code, &text));
  WHR_TRY(get_section(file, text.link, &symbols));
  WHR_TRY(get_section(file, symbols.link, &names));
  uint64_t number =
      FIELD(file->headers + code * sizeof(Elf64_Shdr), Elf64_Shdr, sh_info) & 0xFFFFFF;
  if (number >= symbols.size / sizeof(Elf64_Sym))
    return whr_fail_image("the cubin lacks a symbol it names");
  const unsigned char *symbol = symbols.data + number * sizeof(Elf64_Sym);
  if (!(FIELD(symbol, Elf64_Sym, st_other) & SYMBOL_IS_ENTRY)) return WHR_OK;

  uint64_t offset = FIELD(symbol, Elf64_Sym, st_name);
  if (offset >= names.size) return whr_fail_image("the cubin lacks a kernel's name");
  const char *name = (const char *)names.data + offset;
  size_t length = strnlen(name, names.size - offset);
  whr_signature *kernel;
  WHR_TRY(whr_budget_spend(file->budget, length + info->size));
  WHR_TRY(whr_variant_add_kernel(variant, name, length, &kernel));
  whr_status status = read_attributes(info, kernel);
  return status == WHR_OK ? status : whr_fail_in(status, "kernel '%s'", kernel->name);
}

whr_status whr_cubin_read(whr_variant *variant, whr_budget *budget) {
  cubin file = {.bytes = variant->code, .size = variant->size, .budget = budget};
  uint64_t offset = FIELD(file.bytes, Elf64_Ehdr, e_shoff);
  file.section_count = FIELD(file.bytes, Elf64_Ehdr, e_shnum);
  if (!whr_fits(offset, file.section_count, sizeof(Elf64_Shdr), file.size) ||
      !whr_fits(FIELD(file.bytes, Elf64_Ehdr, e_phoff), FIELD(file.bytes, Elf64_Ehdr, e_phnum),
                sizeof(Elf64_Phdr), file.size))
    return whr_fail_image("the cubin is cut short: its tables lie outside it");
  file.headers = file.bytes + offset;

  for (size_t i = 0; i < file.section_count; i++) {
    section info;
    WHR_TRY(get_section(&file, i, &info));
    if (info.type == SECTION_INFO) WHR_TRY(read_kernel(&file, i, &info, variant));
  }
  return WHR_OK;
}
