// A cubin that needs no CUDA to make.
#ifndef WHR_TESTS_IMAGE_CUBIN_H
#define WHR_TESTS_IMAGE_CUBIN_H

#include <elf.h>
#include <stddef.h>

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
static inline cubin make_cubin(void) {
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

#endif
