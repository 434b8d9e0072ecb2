// The little that a fingerprint reads of a file, which may be ELF, damaged or not.
#ifndef WHR_CACHE_ELF_FILE_H
#define WHR_CACHE_ELF_FILE_H

#include "cache/disk_key.h"

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <sys/stat.h>

enum { WHR_ELF_MAX_SEGMENTS = 32, WHR_ELF_MAX_TAGS = 256 };

typedef struct whr_elf_file {
  int descriptor;
  uint64_t size;
  struct stat facts;
  ElfW(Ehdr) header;
  size_t segment_count; ///< 0 unless it is ELF for this machine
  ElfW(Phdr) segments[WHR_ELF_MAX_SEGMENTS];
} whr_elf_file;

typedef struct whr_elf_dynamic {
  size_t count;
  ElfW(Dyn) tags[WHR_ELF_MAX_TAGS];
  uint64_t strings; ///< their offset in the file
} whr_elf_dynamic;

/// Opens any regular file; the caller closes `descriptor`. Sets `errno` if it fails.
bool whr_elf_open(int folder, const char *path, whr_elf_file *out_file);

/// NULL if it has none of that type.
const ElfW(Phdr) * whr_elf_segment(const whr_elf_file *file, uint32_t type);

// These are false if the file cannot be read.
bool whr_elf_digest(const whr_elf_file *file, whr_disk_key *key, bool *out_sampled);
bool whr_elf_read_dynamic(const whr_elf_file *file, whr_elf_dynamic *out_dynamic);
bool whr_elf_read_text(const whr_elf_file *file, uint64_t offset, char out_text[PATH_MAX]);

#endif
