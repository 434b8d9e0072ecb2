// LLVM's OffloadBinary: its layout, and a walk over the entries of several in a row.
#ifndef WHR_IMAGE_CONTAINER_H
#define WHR_IMAGE_CONTAINER_H

#include "image/reader.h"

#define WHR_BLOB_MAGIC 0xAD10FF10U

/// Byte offsets and sizes. Numbers are little-endian, and offsets count from the blob's start.
enum {
  WHR_BLOB_ALIGNMENT = 8,

  WHR_HEADER_VERSION = 4,
  WHR_HEADER_BLOB_SIZE = 8,
  WHR_HEADER_ENTRIES = 16,
  WHR_HEADER_EXTENT = 24, ///< v1: the size of the one entry; v2: the number of entries
  WHR_HEADER_SIZE = 32,

  WHR_ENTRY_OFFLOAD_KIND = 2,
  WHR_ENTRY_STRINGS = 8,
  WHR_ENTRY_STRING_COUNT = 16,
  WHR_ENTRY_CODE = 24,
  WHR_ENTRY_CODE_SIZE = 32,
  WHR_ENTRY_SIZE = 40,

  WHR_STRING_SIZE_V1 = 16,
  WHR_STRING_SIZE_V2 = 24
};

/// LLVM's kinds of image.
enum {
  WHR_KIND_NONE,
  WHR_KIND_OBJECT,
  WHR_KIND_BITCODE,
  WHR_KIND_CUBIN,
  WHR_KIND_FATBINARY,
  WHR_KIND_PTX,
  WHR_KIND_SPIRV
};

/// The keys that have a meaning here. The checksum covers those after it.
enum {
  WHR_KEY_CHECKSUM,
  WHR_KEY_TRIPLE,
  WHR_KEY_ARCH,
  WHR_KEY_FORMAT,
  WHR_KEY_UNIT,
  WHR_KEY_OPTIONS,
  WHR_KEY_FOLLOWING,
  WHR_KEY_CONSTANTS, ///< the checksum covers it only if it is there
  WHR_KEY_ASPECTS,   ///< likewise
  WHR_KEY_TITLES,    ///< likewise
  WHR_KEY_COUNT
};

extern const char *const whr_key_names[WHR_KEY_COUNT];

/// Not always followed by a NUL.
typedef struct whr_entry_text {
  const char *data;
  size_t size;
} whr_entry_text;

typedef struct whr_entry {
  uint32_t version; ///< of its blob
  uint16_t kind;
  const void *code;
  size_t size;
  whr_entry_text values[WHR_KEY_COUNT]; ///< empty where the key is absent
} whr_entry;

typedef struct whr_checksum {
  char digits[17];
} whr_checksum;

whr_checksum whr_entry_checksum(const whr_entry *entry);

typedef whr_status (*whr_entry_visitor)(const whr_entry *entry, void *user);

/// Calls `visit` for each entry that has passed its checks. `data` begins with the magic number.
whr_status whr_container_walk(const void *data, size_t size, whr_budget *budget,
                              whr_entry_visitor visit, void *user);

#endif
