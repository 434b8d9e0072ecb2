// The input is OpenCL C, and with NULs between them its options and the texts of a.h, b.h, sub/c.h.
#include "fuzz.h"

#include "image/source/includes.h"

#include <errno.h>
#include <sys/stat.h>

static bool in_target;

// The linker sends every call here, so that no made-up #include reaches a real file.
int __real_stat(const char *path, struct stat *out_status);
int __wrap_stat(const char *path, struct stat *out_status) {
  if (!in_target) return __real_stat(path, out_status);
  errno = ENOENT;
  return -1;
}

// And here, so that a run is the same in any folder.
char *__real_getcwd(char *out_path, size_t size);
char *__wrap_getcwd(char *out_path, size_t size) {
  return in_target ? memcpy(out_path, "/home", sizeof "/home") : __real_getcwd(out_path, size);
}

static bool read_source(const char *text, char *options, whr_fatbin *out_fatbin) {
  const whr_variant like = {.format = WHR_FORMAT_OPENCL_C, .options = options};
  return fuzz_read_code(&like, text, strlen(text), out_fatbin);
}

// As an editor on Windows saves it.
static char *with_mark_and_crlf(const char *text) {
  char *copy = malloc(2 * strlen(text) + 4);
  REQUIRE(copy);
  char *to = stpcpy(copy, "\xEF\xBB\xBF");
  for (; *text; *to++ = *text++)
    if (*text == '\n') *to++ = '\r';
  *to = '\0';
  return copy;
}

static void compare_kernels(const char *text, const char *saved, char *options) {
  whr_fatbin a, b = {0};
  if (read_source(text, options, &a) && saved) {
    REQUIRE(read_source(saved, options, &b));
    fuzz_require_same(&a, &b);
  }
  whr_fatbin_free(&a);
  whr_fatbin_free(&b);
}

static void compare_inlined(const fuzz_fields *fields, const char *saved, whr_inline_mode mode) {
  const whr_include files[] = {
      {"a.h", fields->text[2], 0}, {"b.h", fields->text[3], 0}, {"sub/c.h", fields->text[4], 0}};
  const whr_inline_settings settings = {.mode = mode,
                                        .folder_count = 1,
                                        .folders = (const char *[]){"sub"},
                                        .file_count = COUNT(files),
                                        .files = files};
  whr_inlined a, b = {0};
  if (!ACCEPTS(whr_inline(&settings, NULL, "main.cl", *fields->text, &a))) return;
  REQUIRE(strlen(a.text) == a.size && a.text[a.size - 1] == '\n');
  if (saved) {
    REQUIRE(ACCEPTS(whr_inline(&settings, NULL, "main.cl", saved, &b)));
    REQUIRE(a.open == b.open && !strcmp(a.text, b.text));
  }
  free(a.text);
  free(b.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_fields fields = fuzz_split(data, size);
  const char *text = *fields.text;
  bool clean = !strchr(text, '\r') && whr_skip_byte_order_mark(text) == text;
  char *saved = clean ? with_mark_and_crlf(text) : NULL;
  compare_kernels(text, saved, fields.text[1]);
  in_target = true;
  compare_inlined(&fields, saved, (whr_inline_mode)(size % 3));
  in_target = false;
  free(saved);
  fuzz_fields_free(&fields);
  return 0;
}
