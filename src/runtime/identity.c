#include "runtime/identity.h"

#include "base/hash.h"
#include "base/lock.h"
#include "cache/disk.h"
#include "cache/fingerprint.h"
#include "runtime/device.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

/// Fixed once it is listed, and kept as long as its device: for the rest of the process.
typedef struct identity {
  whr_plugin_identity sink; // first, so that a pointer to it is one to this
  whr_fingerprint files;
  whr_sampled sampled; // has a lock of its own
  whr_list patterns;   // of the variables that the driver reads
  whr_disk_key key, variables;
  whr_failure failure;
  uint32_t device;
  struct identity *next;
} identity;

static whr_list first_environment; // ends with NULL; empty if it could not be kept
static whr_lock lock;              // guards the list
static identity *identities;

static whr_status push_copy(whr_list *list, const char *text) {
  WHR_TRY(whr_list_reserve(list, 1));
  char *copy = strdup(text);
  return copy ? whr_list_push(list, copy) : whr_fail_no_memory();
}

static void free_copies(whr_list *list) {
  for (size_t i = 0; i < list->count; i++) free(list->items[i]);
  whr_list_free(list);
  *list = (whr_list){0};
}

void whr_identity_prepare(void) {
  if (!whr_disk_is_on()) return;
  whr_status status = WHR_OK;
  for (char **each = environ; each && *each && !status; each++)
    status = push_copy(&first_environment, *each);
  if (status || whr_list_push(&first_environment, NULL)) free_copies(&first_environment);
}

static whr_disk_key digest_variables(const whr_list *patterns, char *const *environment) {
  whr_disk_key set = {0};
  for (; environment && *environment; environment++) {
    char name[NAME_MAX];
    size_t length = strcspn(*environment, "=");
    if (length >= sizeof name) continue;
    memcpy(name, *environment, length);
    name[length] = '\0';
    for (size_t i = 0; i < patterns->count; i++)
      if (fnmatch(patterns->items[i], name, 0) == 0)
        whr_disk_key_join(&set, whr_disk_key_of(*environment));
  }
  return set;
}

static void add_bytes(whr_plugin_identity *sink, const void *data, size_t size) {
  whr_disk_key_add(&((identity *)sink)->key, data, size);
}

static bool add_library(whr_plugin_identity *sink, const char *name) {
  return whr_fingerprint_add_library(&((identity *)sink)->files, name);
}

static void add_files(whr_plugin_identity *sink, const char *library, const char *pattern) {
  identity *self = (identity *)sink;
  const char *slash = library ? strrchr(library, '/') : NULL;
  char *folder = slash ? strndup(library, (size_t)(slash - library) + 1) : strdup(".");
  if (folder)
    whr_fingerprint_add_files(&self->files, folder, pattern);
  else
    whr_failure_keep(&self->failure, whr_fail_no_memory());
  free(folder);
}

static void add_variables(whr_plugin_identity *sink, const char *pattern) {
  identity *self = (identity *)sink;
  whr_failure_keep(&self->failure, push_copy(&self->patterns, pattern));
}

// Virtual machines give one name to processors with different instruction sets.
static void add_processor(whr_disk_key *key) {
#ifdef __x86_64__
  // These leave out the registers that tell one core from another.
  unsigned words[12] = {0}, unused;
  __get_cpuid(1, &words[0], &unused, &words[1], &words[2]);
  __get_cpuid_count(7, 0, &unused, &words[3], &words[4], &words[5]);
  __get_cpuid_count(7, 1, &words[6], &unused, &unused, &words[7]);
  __get_cpuid(0x80000001, &unused, &unused, &words[8], &words[9]);
  if (words[1] & bit_OSXSAVE) __asm__("xgetbv" : "=a"(words[10]), "=d"(words[11]) : "c"(0));
  words[5] &= ~0xFF002E00U; // speculation controls, which come with microcode
  whr_disk_key_add(key, words, sizeof words);
#else
  whr_disk_key_add_number(key, getauxval(AT_HWCAP));
  whr_disk_key_add_number(key, getauxval(AT_HWCAP2));
#endif
}

static whr_status describe(identity *self, const whr_device *device) {
  const whr_device_info *info = &device->info;
  const whr_plugin *plugin = device->plugin;
  if (!plugin->device_identify)
    return whr_fail(WHR_ERROR_UNSUPPORTED, "its plugin does not say what compiles its code");
  if (!first_environment.count) return whr_fail_no_memory();
  WHR_TRY(plugin->device_identify(device->desc.handle, &self->sink));
  if (!(info->formats & WHR_FORMAT_NATIVE))
    return whr_fail(WHR_ERROR_UNSUPPORTED, "its driver takes no native code");

  // The plugin adds options of its own. The loader that it links only passes them on.
  Dl_info file;
  if (!dladdr((const void *)plugin->device_identify, &file))
    return whr_fail(WHR_ERROR_UNSUPPORTED, "its plugin's file cannot be found");
  add_files(&self->sink, file.dli_fname, basename(file.dli_fname));
  const char *texts[] = {info->backend,      info->name,    info->vendor,    info->driver_version,
                         info->architecture, info->version, info->extensions};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    whr_disk_key_add_text(&self->key, texts[i]);
  if (info->type == WHR_DEVICE_CPU) add_processor(&self->key);
  self->variables = digest_variables(&self->patterns, (char *const *)first_environment.items);
  whr_disk_key_add(&self->key, &self->variables, sizeof self->variables);
  return WHR_OK;
}

static identity *create(const whr_device *device) {
  identity *self = malloc(sizeof *self);
  if (!self) return NULL;
  *self = (identity){.sink = {sizeof self->sink, add_bytes, add_library, add_files, add_variables},
                     .files.sampled = &self->sampled,
                     .key = whr_disk_key_of("program"),
                     .device = device->id};
  whr_failure_keep(&self->failure, describe(self, device));
  whr_failure_keep(&self->failure, whr_fingerprint_finish(&self->files, &self->key));
  return self;
}

// Lists `candidate`, unless it is NULL or another thread has been quicker.
static identity *find_or_list(const whr_device *device, identity *candidate) {
  identity *listed;
  whr_lock_take(&lock);
  LL_SEARCH_SCALAR(identities, listed, device, device->id);
  if (!listed && candidate) LL_PREPEND(identities, candidate);
  whr_lock_drop(&lock);
  if (!listed || !candidate) return listed ? listed : candidate;
  free_copies(&candidate->patterns);
  whr_sampled_free(&candidate->sampled);
  whr_failure_clear(&candidate->failure);
  free(candidate);
  return listed;
}

whr_status whr_identity_get(const whr_device *device, whr_disk_key *out_key,
                            whr_sampled **out_sampled) {
  identity *self = find_or_list(device, NULL);
  // Made without the lock: it needs the dynamic loader's, which a library's constructor holds.
  if (!self) self = find_or_list(device, create(device));
  if (!self) return whr_fail_no_memory();
  WHR_TRY(whr_failure_raise(&self->failure));
  // A driver may read a variable when it starts, or at each build.
  whr_disk_key now = digest_variables(&self->patterns, environ);
  if (memcmp(&now, &self->variables, sizeof now) != 0)
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "the program has changed its driver's variables since the driver started");
  *out_key = self->key;
  *out_sampled = &self->sampled;
  return WHR_OK;
}
