#include "faults/heap.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uthash.h>

typedef struct block {
  uintptr_t disguised; ///< so that a leak checker does not take the record for a reference
  size_t size;
  UT_hash_handle hh;
} block;

static bool (*ask)(const char *call);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards the two below
static block *blocks;
static heap_use use;

static bool fails(const char *call) {
  if (!ask || !ask(call)) return false;
  errno = ENOMEM;
  return true;
}

static void forget(uintptr_t disguised) {
  block *found;
  pthread_mutex_lock(&mutex);
  HASH_FIND(hh, blocks, &disguised, sizeof disguised, found);
  if (found) {
    HASH_DEL(blocks, found);
    use = (heap_use){use.blocks - 1, use.bytes - found->size};
  }
  pthread_mutex_unlock(&mutex);
  free(found);
}

static void *note(void *memory, size_t size) {
  block *record = memory ? malloc(sizeof *record) : NULL;
  if (!record) return memory;
  *record = (block){.disguised = ~(uintptr_t)memory, .size = size};
  forget(record->disguised); // if it was handed to the program, which freed it
  pthread_mutex_lock(&mutex);
  HASH_ADD(hh, blocks, disguised, sizeof record->disguised, record);
  use = (heap_use){use.blocks + 1, use.bytes + size};
  pthread_mutex_unlock(&mutex);
  return memory;
}

heap_use heap_ours(void) {
  pthread_mutex_lock(&mutex);
  heap_use now = use;
  pthread_mutex_unlock(&mutex);
  return now;
}

static void our_free(void *memory) {
  if (memory) forget(~(uintptr_t)memory);
  free(memory);
}

static void *our_malloc(size_t size) { return fails("malloc") ? NULL : note(malloc(size), size); }

static void *our_calloc(size_t count, size_t size) {
  return fails("calloc") ? NULL : note(calloc(count, size), count * size);
}

static void *our_aligned_alloc(size_t alignment, size_t size) {
  return fails("aligned_alloc") ? NULL : note(aligned_alloc(alignment, size), size);
}

static int our_posix_memalign(void **out_memory, size_t alignment, size_t size) {
  int error = fails("posix_memalign") ? ENOMEM : posix_memalign(out_memory, alignment, size);
  if (!error) note(*out_memory, size);
  return error;
}

static void *our_reallocarray(void *memory, size_t count, size_t size) {
  if (fails("realloc")) return NULL;
  if (memory) forget(~(uintptr_t)memory);
  return note(reallocarray(memory, count, size), count * size);
}

static void *our_realloc(void *memory, size_t size) { return our_reallocarray(memory, 1, size); }

static char *our_strndup(const char *text, size_t limit) {
  return fails("strdup") ? NULL : note(strndup(text, limit), strnlen(text, limit) + 1);
}

static char *our_strdup(const char *text) { return our_strndup(text, strlen(text)); }

__attribute__((format(printf, 2, 0))) static int our_vasprintf(char **out_text, const char *format,
                                                               va_list args) {
  return fails("asprintf") ? -1 : vasprintf(out_text, format, args);
}

__attribute__((format(printf, 2, 3))) static int our_asprintf(char **out_text, const char *format,
                                                              ...) {
  va_list args;
  va_start(args, format);
  int length = our_vasprintf(out_text, format, args);
  va_end(args);
  return length;
}

static FILE *our_open_memstream(char **out_text, size_t *out_size) {
  return fails("open_memstream") ? NULL : open_memstream(out_text, out_size);
}

static int our_pthread_create(pthread_t *out_thread, const pthread_attr_t *attributes,
                              void *(*run)(void *), void *argument) {
  return fails("pthread_create") ? EAGAIN : pthread_create(out_thread, attributes, run, argument);
}

typedef void (*function)(void);

static function replacement(const char *name) {
#define OURS(call)                                                                                 \
  {                                                                                                \
    #call, (function)our_##call                                                                    \
  }
  static const struct {
    const char *name;
    function ours;
  } all[] = {OURS(free),           OURS(malloc),       OURS(calloc),   OURS(aligned_alloc),
             OURS(posix_memalign), OURS(reallocarray), OURS(realloc),  OURS(strndup),
             OURS(strdup),         OURS(vasprintf),    OURS(asprintf), OURS(open_memstream),
             OURS(pthread_create)};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++)
    if (strcmp(all[i].name, name) == 0) return all[i].ours;
  return NULL;
}

static uintptr_t dynamic_entry(const struct dl_phdr_info *library, long tag) {
  const ElfW(Phdr) *header = library->dlpi_phdr;
  while (header->p_type != PT_DYNAMIC) header++;
  const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(library->dlpi_addr + header->p_vaddr);
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry->d_un.d_ptr;
}

static size_t redirect(const struct dl_phdr_info *library, long table_tag, long size_tag) {
  const ElfW(Rela) *table = (const ElfW(Rela) *)dynamic_entry(library, table_tag);
  const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_entry(library, DT_SYMTAB);
  const char *names = (const char *)dynamic_entry(library, DT_STRTAB);
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  size_t redirected = 0;
  for (size_t i = 0; i < dynamic_entry(library, size_tag) / sizeof *table; i++) {
    function ours = replacement(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name);
    uintptr_t slot = library->dlpi_addr + table[i].r_offset;
    if (!ours) continue;
    if (mprotect((void *)(slot & ~(page - 1)), page, PROT_READ | PROT_WRITE) != 0) abort();
    *(function *)slot = ours;
    redirected++;
  }
  return redirected;
}

static int visit(struct dl_phdr_info *library, size_t size, void *redirected) {
  (void)size;
  const char *name = basename(library->dlpi_name);
  bool is_plugin = strncmp(name, "libwherry-", 10) == 0 && !strstr(name, "mock");
  if (is_plugin || strncmp(name, "libwherry.so", 12) == 0)
    *(size_t *)redirected +=
        redirect(library, DT_RELA, DT_RELASZ) + redirect(library, DT_JMPREL, DT_PLTRELSZ);
  return 0;
}

void heap_watch(bool (*must_fail)(const char *call)) {
  size_t redirected = 0;
  ask = must_fail;
  dl_iterate_phdr(visit, &redirected);
  if (redirected) return;
  (void)fputs("libwherry's allocations cannot be watched\n", stderr);
  abort();
}
