// Objects, archives, libraries and executables all hold a fat binary as a plain run of bytes, and
// stripping removes whatever names it. So it is found by its header.
#include "tools/scan.h"

#include "image/container.h"

#include <string.h>

bool scan_has_magic(const void *data, size_t size) {
  return size >= 4 && whr_load(data, 4) == WHR_BLOB_MAGIC;
}

// The size that the container at `data` claims, within the `left` bytes; 0 for stray bytes. One
// field may be wrong, which tells a damaged header from code that merely holds the magic number.
static size_t container_size(const unsigned char *data, size_t left) {
  if (left < WHR_HEADER_SIZE || !scan_has_magic(data, left)) return 0;
  uint64_t version = whr_load(data + WHR_HEADER_VERSION, 4);
  uint64_t size = whr_load(data + WHR_HEADER_BLOB_SIZE, 8);
  uint64_t extent = whr_load(data + WHR_HEADER_EXTENT, 8);
  bool sound_size = size >= WHR_HEADER_SIZE + WHR_ENTRY_SIZE && size <= left;
  int sound = (version == 1 || version == 2) + sound_size +
              (whr_load(data + WHR_HEADER_ENTRIES, 8) == WHR_HEADER_SIZE) +
              (version == 1 ? extent == WHR_ENTRY_SIZE : extent && extent <= WHR_MAX_ENTRIES);
  return sound < 3 ? 0 : sound_size ? size : left;
}

// Moves `*offset` on to the next fat binary and gives its size; false if there is none.
static bool scan_next(const unsigned char *data, size_t size, size_t *offset, size_t *out_size) {
  for (; *offset < size; ++*offset) {
    const unsigned char *start = memchr(data + *offset, WHR_BLOB_MAGIC & 0xFF, size - *offset);
    if (!start) return false;
    *offset = (size_t)(start - data);
    // In version 1 a fat binary is a row of containers.
    size_t end = *offset;
    for (size_t more; (more = container_size(data + end, size - end));) end += more;
    *out_size = end - *offset;
    if (*out_size) return true;
  }
  return false;
}

whr_status scan_each(const unsigned char *data, size_t size, scan_visitor visit, void *user) {
  bool elf = size >= 4 && !memcmp(data, "\177ELF", 4);
  bool archive = size >= 8 && !memcmp(data, "!<arch>\n", 8);
  if (!elf && !archive) return visit(data, 0, size, user);
  bool found = false;
  for (size_t offset = 0, length = 0; scan_next(data, size, &offset, &length); offset += length) {
    whr_status status = visit(data, offset, length, user);
    if (status != WHR_OK) return whr_fail_in(status, "the fat binary at offset %zu", offset);
    found = true;
  }
  return found ? WHR_OK : whr_fail(WHR_ERROR_NO_KERNEL, "it holds no fat binary");
}
