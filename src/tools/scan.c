// Objects, archives, libraries and executables all hold a fat binary as a plain run of bytes, and
// stripping removes whatever names it. So it is found by its header.
#include "tools/scan.h"

#include "base/error.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum { HEADER_SIZE = 32, ENTRY_SIZE = 40 };
static const unsigned char magic[4] = {0x10, 0xff, 0x10, 0xad};

typedef struct header {
  uint32_t magic, version;
  uint64_t size, entry_offset, entry_size_or_count;
} header;

bool scan_has_magic(const void *data, size_t size) {
  return size >= sizeof magic && !memcmp(data, magic, sizeof magic);
}

// The size that the container at `data` claims, within the `left` bytes; 0 for stray bytes. One
// field may be wrong, which tells a damaged header from code that merely holds the magic number.
static size_t container_size(const unsigned char *data, size_t left) {
  header head;
  if (left < HEADER_SIZE || !scan_has_magic(data, left)) return 0;
  memcpy(&head, data, sizeof head);
  uint32_t version = le32toh(head.version);
  uint64_t size = le64toh(head.size), entries = le64toh(head.entry_size_or_count);
  bool sound_size = size >= HEADER_SIZE + ENTRY_SIZE && size <= left;
  int sound = (version == 1 || version == 2) + sound_size +
              (le64toh(head.entry_offset) == HEADER_SIZE) +
              (version == 1 ? entries == ENTRY_SIZE : entries && entries <= UINT16_MAX);
  return sound < 3 ? 0 : sound_size ? size : left;
}

// Moves `*offset` on to the next fat binary and gives its size; false if there is none.
static bool scan_next(const unsigned char *data, size_t size, size_t *offset, size_t *out_size) {
  for (; *offset < size; ++*offset) {
    const unsigned char *start = memmem(data + *offset, size - *offset, magic, sizeof magic);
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
