#include "cache/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// A compiler is hundreds of megabytes, and reading them all takes as long as a build. A new link
// moves code, and so changes the headers and tables at the file's two ends as well as the samples.
enum { WHOLE_SIZE = 64 << 10, BLOCK = 4096, SAMPLES = 3, SAMPLE_SIZE = 1024 };

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static bool read_at(const whr_elf_file *file, uint64_t offset, void *data, size_t size) {
  return offset <= file->size &&
         pread(file->descriptor, data, size, (off_t)offset) == (ssize_t)size;
}

bool whr_elf_open(int folder, const char *path, whr_elf_file *out_file) {
  whr_elf_file *file = out_file;
  *file = (whr_elf_file){.descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (file->descriptor < 0) return false;
  if (fstat(file->descriptor, &file->facts) != 0 || !S_ISREG(file->facts.st_mode)) {
    close(file->descriptor);
    errno = ENOENT;
    return false;
  }
  file->size = (uint64_t)file->facts.st_size;
  const ElfW(Ehdr) *header = &file->header;
  if (read_at(file, 0, &file->header, sizeof *header) &&
      memcmp(header->e_ident, own_header.e_ident, EI_VERSION) == 0 &&
      header->e_machine == own_header.e_machine && header->e_phnum <= WHR_ELF_MAX_SEGMENTS &&
      read_at(file, header->e_phoff, file->segments, header->e_phnum * sizeof *file->segments))
    file->segment_count = header->e_phnum;
  return true;
}

const ElfW(Phdr) * whr_elf_segment(const whr_elf_file *file, uint32_t type) {
  for (size_t i = 0; i < file->segment_count; i++)
    if (file->segments[i].p_type == type) return &file->segments[i];
  return NULL;
}

static bool add_build_id(const whr_elf_file *file, const ElfW(Phdr) * segment, whr_disk_key *key) {
  char notes[BLOCK];
  size_t size = segment->p_filesz < BLOCK ? segment->p_filesz : BLOCK;
  size_t mask = segment->p_align == 8 ? 7 : 3;
  if (segment->p_type != PT_NOTE || !read_at(file, segment->p_offset, notes, size)) return false;
  ElfW(Nhdr) note;
  for (size_t at = 0; at + sizeof note <= size;) {
    memcpy(&note, notes + at, sizeof note);
    size_t name = at + sizeof note, id = (name + note.n_namesz + mask) & ~mask;
    if (id + note.n_descsz > size) return false;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && !memcmp(notes + name, "GNU", 4)) {
      whr_disk_key_add(key, notes + id, note.n_descsz);
      return true;
    }
    at = (id + note.n_descsz + mask) & ~mask;
  }
  return false;
}

static bool add_part(const whr_elf_file *file, uint64_t offset, size_t size, whr_disk_key *key) {
  char block[BLOCK];
  if (size > file->size - offset) size = file->size - offset;
  if (!read_at(file, offset, block, size)) return false;
  whr_disk_key_add(key, block, size);
  return true;
}

bool whr_elf_digest(const whr_elf_file *file, whr_disk_key *key, bool *out_sampled) {
  *out_sampled = false;
  whr_disk_key_add_number(key, file->size);
  for (size_t i = 0; i < file->segment_count; i++)
    if (add_build_id(file, &file->segments[i], key)) return true;
  bool read = true;
  if (file->size <= WHOLE_SIZE) {
    for (uint64_t at = 0; read && at < file->size; at += BLOCK)
      read = add_part(file, at, BLOCK, key);
    return read;
  }
  *out_sampled = true;
  for (uint64_t i = 1; read && i <= SAMPLES; i++)
    read = add_part(file, file->size / (SAMPLES + 1) * i, SAMPLE_SIZE, key);
  return read && add_part(file, 0, BLOCK, key) && add_part(file, file->size - BLOCK, BLOCK, key);
}

bool whr_elf_read_dynamic(const whr_elf_file *file, whr_elf_dynamic *out_dynamic) {
  out_dynamic->count = 0;
  out_dynamic->strings = file->size;
  const ElfW(Phdr) *dynamic = whr_elf_segment(file, PT_DYNAMIC);
  if (!dynamic) return true;
  size_t count = dynamic->p_filesz / sizeof(ElfW(Dyn));
  if (count > WHR_ELF_MAX_TAGS ||
      !read_at(file, dynamic->p_offset, out_dynamic->tags, count * sizeof(ElfW(Dyn))))
    return false;
  for (size_t t = 0; t < count && out_dynamic->tags[t].d_tag != DT_NULL; t++) {
    out_dynamic->count++;
    if (out_dynamic->tags[t].d_tag != DT_STRTAB) continue;
    for (size_t i = 0; i < file->segment_count; i++) {
      const ElfW(Phdr) *segment = &file->segments[i];
      uint64_t within = out_dynamic->tags[t].d_un.d_ptr - segment->p_vaddr;
      if (segment->p_type == PT_LOAD && within < segment->p_filesz)
        out_dynamic->strings = segment->p_offset + within;
    }
  }
  return true;
}

bool whr_elf_read_text(const whr_elf_file *file, uint64_t offset, char out_text[PATH_MAX]) {
  ssize_t size =
      offset < file->size ? pread(file->descriptor, out_text, PATH_MAX, (off_t)offset) : 0;
  return size > 0 && memchr(out_text, '\0', (size_t)size);
}
