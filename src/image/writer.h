// Makes fat binaries.
#ifndef WHR_IMAGE_WRITER_H
#define WHR_IMAGE_WRITER_H

#include "image/fatbin.h"

typedef struct whr_pack_item {
  whr_format format;
  const void *code;
  size_t size;
  const char *triple, *arch, *unit, *options; ///< NULL: derived from the code, or empty
  /// A line "<first id> <size> <name>" for each named specialization constant, or NULL. Its bytes
  /// are 32-bit scalars with consecutive ids, the last padded; the code need not have them all.
  const char *constants;
  uint64_t aspects;   ///< as in `whr_variant`
  const char *titles; ///< a line "<name><tab><title>" for each mangled name, or NULL
} whr_pack_item;

/// What would be read back as `variant`, and points into it.
whr_pack_item whr_pack_item_of(const whr_variant *variant);

/// Writes one OffloadBinary v1 for each item, in a row, to memory that the caller frees. The same
/// items give the same bytes. The code is stored as it is: `whr_fatbin_read` checks it.
whr_status whr_fatbin_write(size_t count, const whr_pack_item *items, void **out_data,
                            size_t *out_size);

/// Tells SPIR-V (in either byte order), PTX and native code (ELF, which a cubin is) by their first
/// bytes. Gives 0 for anything else, OpenCL C included.
whr_format whr_format_detect(const void *code, size_t size);

#endif
