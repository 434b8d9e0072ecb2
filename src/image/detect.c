#include "image/reader.h"
#include "image/writer.h"

#include <elf.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

whr_format whr_format_detect(const void *code, size_t size) {
  uint32_t formats = 0;
  if (code && size >= 4) {
    uint32_t word = (uint32_t)whr_load(code, 4);
    if (word == SpvMagicNumber || __builtin_bswap32(word) == SpvMagicNumber)
      formats = WHR_FORMAT_SPIRV;
    else if (memcmp(code, ELFMAG, SELFMAG) == 0)
      formats = WHR_FORMAT_NATIVE;
    else if (whr_ptx_detect(code, size))
      formats = WHR_FORMAT_PTX;
  }
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): 0 is the empty set of formats
  return (whr_format)formats;
}
