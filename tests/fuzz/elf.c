// The input is a file that may be ELF: a library to fingerprint, a cubin, or a program that holds
// fat binaries.
#include "fuzz.h"

#include "cache/elf_file.h"
#include "tools/scan.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct progress {
  size_t size, end;
} progress;

static whr_status visit(const unsigned char *data, size_t offset, size_t size, void *user) {
  progress *seen = user;
  REQUIRE(offset >= seen->end && offset <= seen->size && size <= seen->size - offset);
  seen->end = offset + size;
  whr_fatbin fatbin;
  fuzz_read(data + offset, size, &fatbin);
  whr_fatbin_free(&fatbin);
  return WHR_OK;
}

static void read_as_cubin(const uint8_t *data, size_t size) {
  whr_fatbin fatbin;
  if (fuzz_read_code(&(whr_variant){.format = WHR_FORMAT_NATIVE}, data, size, &fatbin))
    REQUIRE(!strncmp(fatbin.variants->arch, "sm_", 3));
  whr_fatbin_free(&fatbin);
}

static void read_as_library(const uint8_t *data, size_t size) {
  int memory = memfd_create("fuzz", 0);
  REQUIRE(memory >= 0 && write(memory, data, size) == (ssize_t)size);
  char path[32], text[PATH_MAX];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
  whr_elf_file file;
  REQUIRE(whr_elf_open(AT_FDCWD, path, &file) && file.size == size);
  REQUIRE(file.segment_count <= WHR_ELF_MAX_SEGMENTS);

  // Whatever a readable file holds, it has a digest.
  whr_disk_key key = {0};
  bool sampled;
  REQUIRE(whr_elf_digest(&file, &key, &sampled) && (key.high || key.low));

  whr_elf_dynamic dynamic;
  bool readable = whr_elf_read_dynamic(&file, &dynamic);
  for (size_t i = 0; readable && i < dynamic.count; i++) {
    uint64_t offset = dynamic.strings + dynamic.tags[i].d_un.d_val;
    if (dynamic.tags[i].d_tag == DT_NEEDED && whr_elf_read_text(&file, offset, text))
      REQUIRE(offset < size && !strcmp(text, (const char *)data + offset));
  }
  close(file.descriptor);
  close(memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  progress seen = {.size = size};
  if (!ACCEPTS(scan_each(data, size, visit, &seen))) REQUIRE(!seen.end);
  read_as_cubin(data, size);
  read_as_library(data, size);
  return 0;
}
