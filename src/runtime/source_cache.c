// The key is made of all that the user supplies: the source, its options, and the text of the files
// that it includes from memory, the current folder and -I. Only clang knows which of the system's
// headers it reads, so an entry lists those with a digest, and a hit checks them.
//
// An entry is that digest, then as fields the log, the verdict and the list of those headers, then
// the rest of the compiler's reply.
#include "runtime/source_cache.h"

#include "base/file.h"
#include "base/log.h"
#include "cache/disk.h"
#include "cache/fingerprint.h"
#include "cache/lru.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { MAX_ENTRIES = 256, MAX_BYTES = 32 << 20 };

/// Stands for the folder of Wherry's own headers, which moves with the prefix.
#define OWN_HEADERS '@'

typedef struct entry {
  char *data;
  size_t size;
  bool repeatable;
} entry;

typedef struct parts {
  const char *log;
  bool built;
  whr_fields headers, kernels, fatbin;
} parts;

typedef struct attempt {
  const whr_source_job *job;
  whr_disk_key key;
  bool open;         ///< the key does not cover all that it should
  whr_list surveyed; ///< the `struct stat` of each real file that it does
  bool fresh;        ///< this very attempt has made the entry
} attempt;

static whr_lru cache;

static void destroy_entry(void *value) {
  if (value) free(((entry *)value)->data);
  free(value);
}

static void ignore_drop(void *owner) { (void)owner; }

static void set_up(void) {
  whr_lru_init(&cache, &(whr_lru_hooks){.destroy = destroy_entry, .entries_dropped = ignore_drop},
               &(whr_cache_limits){.max_programs = MAX_ENTRIES, .max_bytes = MAX_BYTES});
}

static void put_field(FILE *out, const char *text) { (void)fwrite(text, strlen(text) + 1, 1, out); }

static whr_fields take_list(whr_fields *rest) {
  whr_fields list = *rest;
  while (*whr_fields_take(rest)) continue;
  list.size -= rest->size;
  return list;
}

static parts split(const entry *whole) {
  whr_fields rest = {whole->data + sizeof(whr_disk_key), whole->size - sizeof(whr_disk_key)};
  parts each = {.log = whr_fields_take(&rest)};
  each.built = strcmp(whr_fields_take(&rest), WHR_VERDICT_BUILT) == 0;
  each.headers = take_list(&rest);
  each.kernels = take_list(&rest);
  each.fatbin = rest;
  return each;
}

static whr_status note_file(void *user, const char *path) {
  attempt *self = user;
  WHR_TRY(whr_list_reserve(&self->surveyed, 1));
  struct stat *status = calloc(1, sizeof *status);
  if (!status) return whr_fail_no_memory();
  self->surveyed.items[self->surveyed.count++] = status;
  self->open |= stat(path, status) != 0;
  return WHR_OK;
}

static whr_status make_key(attempt *self, whr_disk_key *out_key) {
  const whr_source_job *job = self->job;
  whr_inline_settings settings = *job->includes;
  settings.mode = WHR_INLINE_SURVEY;
  settings.on_include = note_file;
  settings.user = self;
  whr_inlined survey;
  WHR_TRY(whr_inline(&settings, NULL, job->name, job->text, &survey));
  self->open |= survey.open || whr_tells_time(survey.text);
  whr_disk_key key = whr_disk_key_of("translation");
  whr_disk_key_add(&key, survey.text, survey.size);
  free(survey.text);
  whr_disk_key_add_number(&key, job->arguments->count);
  for (size_t i = 0; i < job->arguments->count; i++)
    whr_disk_key_add_text(&key, job->arguments->items[i]);
  // A header of the system's may include one of these.
  whr_disk_key_add_number(&key, settings.file_count);
  for (size_t i = 0; i < settings.file_count; i++) {
    whr_disk_key_add_text(&key, settings.files[i].name);
    whr_disk_key_add_text(&key, settings.files[i].text);
  }
  for (size_t i = 0; i < job->registered_name_count; i++)
    whr_disk_key_add_text(&key, job->registered_names[i]);
  *out_key = key;
  return WHR_OK;
}

// False if one cannot be read.
static bool digest_headers(const whr_compiler *compiler, whr_fields headers,
                           whr_disk_key *out_sum) {
  *out_sum = whr_disk_key_of("headers");
  for (const char *name; *(name = whr_fields_take(&headers));) {
    bool own = *name == OWN_HEADERS;
    char *path;
    void *text;
    size_t size;
    if (asprintf(&path, "%s%s", own ? compiler->headers : "", name + own) < 0) return false;
    whr_status status = whr_file_read(path, &text, &size);
    free(path);
    if (status != WHR_OK) return false;
    whr_disk_key_add(out_sum, text, size);
    free(text);
  }
  return true;
}

static bool is_current(const whr_compiler *compiler, const entry *known) {
  whr_disk_key sum;
  return known->size >= sizeof sum && digest_headers(compiler, split(known).headers, &sum) &&
         memcmp(&sum, known->data, sizeof sum) == 0;
}

static bool is_within(const char *path, const char *folder) {
  return strncmp(path, folder, strlen(folder)) == 0;
}

static bool was_surveyed(const attempt *self, const struct stat *file) {
  for (size_t i = 0; i < self->surveyed.count; i++) {
    const struct stat *other = self->surveyed.items[i];
    if (other->st_dev == file->st_dev && other->st_ino == file->st_ino) return true;
  }
  return false;
}

// Lists a file that clang has read, unless the key covers it. False if nothing can.
static bool list_header(const attempt *self, const char *path, struct timespec start, FILE *out) {
  const whr_inline_settings *includes = self->job->includes;
  const whr_include *in_memory;
  struct stat file;
  if (whr_inline_find(includes, path, &in_memory) != WHR_OK) return false;
  if (in_memory) return true;
  if (stat(path, &file) != 0) return false;
  if (was_surveyed(self, &file)) return true;
  // clang may have read it before the change.
  if (file.st_ctim.tv_sec > start.tv_sec ||
      (file.st_ctim.tv_sec == start.tv_sec && file.st_ctim.tv_nsec >= start.tv_nsec))
    return false;
  const char *own = self->job->compiler->headers;
  if (is_within(path, own)) {
    (void)fputc(OWN_HEADERS, out);
    put_field(out, path + strlen(own));
    return true;
  }
  // With other folders, the same key would mean another file.
  for (size_t i = 0; i < includes->folder_count; i++)
    if (is_within(path, includes->folders[i])) return false;
  if (*path == '/') put_field(out, path);
  return *path == '/';
}

static whr_status make_entry(attempt *self, const whr_compiler_output *output,
                             struct timespec start, entry *made) {
  whr_fields reply = {output->reply, output->reply_size};
  const char *verdict = whr_fields_take(&reply);
  if (strcmp(verdict, WHR_VERDICT_BUILT) != 0 && strcmp(verdict, WHR_VERDICT_REJECTED) != 0)
    return whr_fail(WHR_ERROR_IO, "wherry-c++ did not finish:\n%s", output->log);
  FILE *out = open_memstream(&made->data, &made->size);
  if (!out) return whr_fail_no_memory();
  whr_disk_key sum = {0}, key_now;
  (void)fwrite(&sum, sizeof sum, 1, out);
  put_field(out, output->log);
  put_field(out, verdict);
  bool known = true;
  for (const char *path; *(path = whr_fields_take(&reply));)
    known = known && list_header(self, path, start, out);
  put_field(out, "");
  (void)fwrite(reply.data, 1, reply.size, out);
  WHR_TRY(whr_memory_stream_close(out, WHR_OK, &made->data));
  made->repeatable = known && make_key(self, &key_now) == WHR_OK && !self->open &&
                     memcmp(&key_now, &self->key, sizeof key_now) == 0 &&
                     digest_headers(self->job->compiler, split(made).headers, &sum);
  memcpy(made->data, &sum, sizeof sum);
  return WHR_OK;
}

static whr_status write_request(const whr_source_job *job, char **out_text, size_t *out_size) {
  FILE *out = open_memstream(out_text, out_size);
  if (!out) return whr_fail_no_memory();
  put_field(out, job->name);
  put_field(out, job->text);
  for (size_t i = 0; i < job->includes->folder_count; i++)
    put_field(out, job->includes->folders[i]);
  put_field(out, "");
  for (size_t i = 0; i < job->includes->file_count; i++) {
    put_field(out, job->includes->files[i].name);
    put_field(out, job->includes->files[i].text);
  }
  put_field(out, "");
  for (size_t i = 0; i < job->registered_name_count; i++) put_field(out, job->registered_names[i]);
  return whr_memory_stream_close(out, WHR_OK, out_text);
}

static whr_status compile(attempt *self, entry *made) {
  const whr_source_job *job = self->job;
  char *request = NULL;
  size_t size = 0;
  WHR_TRY(write_request(job, &request, &size));
  whr_log(WHR_LOG_INFO, "compiling '%s' with wherry-c++", job->name);
  struct timespec start;
  clock_gettime(CLOCK_REALTIME_COARSE, &start); // the clock of the files' times
  whr_compiler_output output;
  whr_status status =
      whr_compiler_run(job->compiler, job->arguments, (whr_fields){request, size}, &output);
  if (status == WHR_OK) status = make_entry(self, &output, start, made);
  free(output.reply);
  free(output.log);
  free(request);
  return status;
}

// A script in clang's place says nothing of the compiler behind it, and has no fingerprint.
static bool add_identity(const whr_compiler *compiler, whr_disk_key *key, whr_sampled *sampled) {
  whr_fingerprint print = {.sampled = sampled};
  const char *libraries[] = {compiler->libclc, compiler->libdevice};
  for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
    const char *name = basename(libraries[i]);
    char *folder = *name ? strndup(libraries[i], (size_t)(name - libraries[i])) : NULL;
    if (folder) whr_fingerprint_add_files(&print, *folder ? folder : ".", name);
    if (!folder && *name) whr_failure_keep(&print.failure, whr_fail_no_memory());
    free(folder);
  }
  return whr_fingerprint_finish(&print, key) == WHR_OK &&
         whr_fingerprint_library(key, sampled, compiler->program) &&
         whr_fingerprint_library(key, sampled, compiler->clang);
}

static void save(const attempt *self, const whr_disk_key *key, whr_sampled *sampled,
                 const entry *made) {
  size_t size = made->size;
  void *payload = malloc(size);
  if (payload) memcpy(payload, made->data, size);
  if (payload && whr_sampled_stamp(sampled, &payload, &size))
    whr_disk_put(key, self->job->name, payload, size);
  free(payload);
  whr_sampled_note(sampled);
}

static whr_status fill(attempt *self, whr_sampled *sampled, entry *made) {
  const whr_compiler *compiler = self->job->compiler;
  whr_disk_key key = self->key;
  if (self->open || !whr_disk_is_on() || !add_identity(compiler, &key, sampled))
    return compile(self, made);
  whr_disk_claim *claim;
  made->data = whr_disk_get_or_claim(&key, &made->size, &claim);
  made->repeatable = made->data && whr_sampled_check(sampled, made->data, &made->size) &&
                     is_current(compiler, made);
  if (made->repeatable) return WHR_OK;
  free(made->data);
  made->data = NULL;
  whr_status status = compile(self, made);
  if (status == WHR_OK && made->repeatable && split(made).built) save(self, &key, sampled, made);
  whr_disk_unclaim(claim);
  return status;
}

static whr_status build_entry(void *argument, whr_lru_product *out_product) {
  attempt *self = argument;
  self->fresh = true;
  entry *made = calloc(1, sizeof *made);
  whr_sampled sampled = {0};
  whr_status status = made ? fill(self, &sampled, made) : whr_fail_no_memory();
  whr_sampled_free(&sampled);
  if (status != WHR_OK) {
    destroy_entry(made);
    return status;
  }
  *out_product = (whr_lru_product){.value = made, .cost = made->size};
  return WHR_OK;
}

static whr_status give(const entry *known, whr_source_result *out_result) {
  entry copy = {.data = malloc(known->size + 1), .size = known->size};
  if (!copy.data) return whr_fail_no_memory();
  memcpy(copy.data, known->data, known->size + 1);
  parts each = split(&copy);
  if (each.built) {
    *out_result = (whr_source_result){copy.data, each.log, each.kernels, each.fatbin};
    return WHR_OK;
  }
  whr_error_set("%s", each.log);
  free(copy.data);
  return WHR_ERROR_BUILD;
}

static bool is_key(const whr_lru_entry *held, const void *wanted) {
  return memcmp(held->key, wanted, sizeof(whr_disk_key)) == 0;
}

static whr_status look_up(attempt *self, whr_source_result *out_result) {
  whr_lru_request request = {
      .key = &self->key, .key_size = sizeof self->key, .build = build_entry, .argument = self};
  for (int tries = self->open ? 0 : 2; tries--;) {
    whr_lru_entry *held;
    WHR_TRY(whr_lru_acquire(&cache, &request, &held));
    const entry *known = held->value;
    bool usable = self->fresh || (known->repeatable && is_current(self->job->compiler, known));
    if (!usable || !known->repeatable) whr_lru_evict(&cache, is_key, &self->key);
    whr_status status = usable ? give(known, out_result) : WHR_OK;
    whr_lru_release(&cache, held);
    if (usable) return status;
  }
  entry own = {0};
  whr_status status = compile(self, &own);
  if (status == WHR_OK) status = give(&own, out_result);
  free(own.data);
  return status;
}

whr_status whr_source_job_run(const whr_source_job *job, whr_source_result *out_result) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, set_up);
  *out_result = (whr_source_result){0};
  attempt self = {.job = job};
  whr_status status = make_key(&self, &self.key);
  // A file that cannot be read may be one that is never reached. That is for clang to say.
  self.open |= status != WHR_OK;
  if (status != WHR_ERROR_OUT_OF_HOST_MEMORY) status = look_up(&self, out_result);
  for (size_t i = 0; i < self.surveyed.count; i++) free(self.surveyed.items[i]);
  whr_list_free(&self.surveyed);
  return status;
}
