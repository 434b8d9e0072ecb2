// image/translation.h describes --describe and --translate. The third command is
//   wherry-c++ --opencl-c spirv|sm_NN OUTPUT [option for clang]... SOURCE
#include "compiler/translate.h"

#include "compiler/free_functions.h"
#include "compiler/opencl_c.h"
#include "compiler/process.h"
#include "compiler/ptx_backend.h"
#include "compiler/toolchain.h"
#include "image/source/includes.h"
#include "image/translation.h"
#include "image/writer.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/// Files in memory lie in the current folder, and once more here, for <> to find them. It is deep
/// for the names that begin with "../".
#define MEMORY_ROOT "/.in-memory/"
#define MEMORY_FOLDER MEMORY_ROOT "1/2/3/4/5/6/7/8"

typedef struct request {
  const char *language, *target;
  bool object;
  list arguments; ///< for clang
  const char *name, *path;
  list registered_names;
} request;

static FILE *create(const char *path) {
  FILE *file = fopen(path, "we");
  if (!file) fail("cannot write '%s': %s", path, strerror(errno));
  return file;
}

static void close_written(FILE *file) {
  bool failed = ferror(file);
  if (fclose(file) != 0 || failed) fail("cannot write a file: %s", strerror(errno));
}

static void describe(void) {
  const char *fields[] = {WHR_RELEASE, header_folder(), find_program(clang_program()),
                          if_there(libclc_file(), R_OK), if_there(libdevice_file(), R_OK)};
  for (size_t i = 0; i < COUNT(fields); i++) put_field(stdout, fields[i]);
}

static const char *write_text(const char *name, const char *text, const char *ending) {
  const char *path = temporary(".source");
  FILE *file = create(path);
  whr_put_line_mark(file, 1, name);
  (void)fprintf(file, "%s%s", whr_skip_byte_order_mark(text), ending);
  close_written(file);
  path = realpath(path, NULL);
  if (!path) fail("cannot find a temporary file: %s", strerror(errno));
  return path;
}

static void put_quoted(FILE *file, const char *text) {
  (void)fputc('"', file);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    (void)fprintf(file, *at < ' ' || strchr("\"\\\x7f", *at) ? "\\u%04x" : "%c", *at);
  (void)fputc('"', file);
}

static void put_overlay_entry(FILE *overlay, const char *name, const char *path) {
  (void)fputs("{\"type\": \"file\", \"name\": ", overlay);
  put_quoted(overlay, name);
  (void)fputs(", \"external-contents\": ", overlay);
  put_quoted(overlay, path);
  (void)fputs("},\n", overlay);
}

// clang sees the files through an overlay, so no name of the user's becomes that of a real file.
static void take_includes(whr_fields *input, list *arguments) {
  const char *name = whr_fields_take(input), *path = temporary("overlay.yaml");
  if (!*name) return;
  FILE *overlay = create(path);
  (void)fputs("{\"version\": 0, \"use-external-names\": false, \"roots\": [\n"
              "{\"type\": \"directory\", \"name\": \"" MEMORY_FOLDER "\", \"contents\": []},\n",
              overlay);
  for (; *name; name = whr_fields_take(input)) {
    const char *file = write_text(name, whr_fields_take(input), "");
    put_overlay_entry(overlay, name, file);
    if (*name != '/') put_overlay_entry(overlay, format(MEMORY_FOLDER "/%s", name), file);
  }
  (void)fputs("]}\n", overlay);
  close_written(overlay);
  list_add_each(arguments, "-ivfsoverlay", path, "-I" MEMORY_FOLDER);
}

// clang escapes ' ' and '#' with a backslash, and doubles '$'.
static void put_dependencies(const char *rule_file, const char *source) {
  const char *rule = access(rule_file, F_OK) == 0 ? read_file(rule_file, NULL) : NULL;
  // Without a rule, as after a missing header, the inputs are unknown. No file has this name.
  if (!rule) put_field(stdout, "/dev/null/unknown");
  for (const char *at = rule ? strchr(rule, ' ') : NULL; at && *(at += strspn(at, " \n"));) {
    char *path = allocate(strcspn(at, "\n"), 1), *to = path;
    for (; *at && *at != ' ' && *at != '\n'; at++) {
      if ((at[0] == '\\' && at[1] && strchr(" #", at[1])) || (at[0] == '$' && at[1] == '$')) at++;
      *to++ = *at;
    }
    if (!equal(path, "\\") && !equal(path, source) && !starts_with(path, MEMORY_ROOT))
      put_field(stdout, path);
  }
  put_field(stdout, "");
}

static void write_code(const request *asked, const char *path) {
  list kernels = {0}, arguments = {0};
  list_add_all(&arguments, &asked->arguments);
  void *data;
  bytes fatbin;
  if (equal(asked->language, "sycl")) {
    if (!equal(asked->target, "spirv"))
      list_add(&arguments, format("-fsycl-targets=nvidia_gpu_%s", asked->target));
    fatbin = compile_free_functions(asked->path, asked->name, &arguments, &asked->registered_names,
                                    &kernels);
  } else {
    list_add(&arguments, asked->path);
    bytes code = compile_opencl_c(asked->target, asked->object, &arguments);
    whr_pack_item item = {.format =
                              equal(asked->target, "spirv") ? WHR_FORMAT_SPIRV : WHR_FORMAT_PTX,
                          .code = code.data,
                          .size = code.size};
    if (whr_fatbin_write(1, &item, &data, &fatbin.size) != WHR_OK) fail("%s", whr_error_message());
    fatbin.data = data;
  }
  FILE *file = create(path);
  LIST_EACH (const char *, symbol, &kernels) put_field(file, symbol);
  put_field(file, "");
  (void)fwrite(fatbin.data, fatbin.size, 1, file);
  close_written(file);
}

// Whether the machine is to blame rather than the source. A wrong yes costs one more compilation.
static bool may_pass(int status, const char *log) {
  static const int shortages[] = {ENOMEM, ENOSPC, EDQUOT, EAGAIN, EMFILE, ENFILE, EIO};
  for (size_t i = 0; i < COUNT(shortages); i++)
    if (strstr(log, strerror(shortages[i]))) return true;
  return (status > 128 && status != 128 + SIGABRT && status != 128 + SIGSEGV) ||
         strstr(log, "out of memory") || strstr(log, "error: cannot run") ||
         strstr(log, "Killed") || strstr(log, "unable to execute command") ||
         !strcasestr(log, "error");
}

static void translate(char **words) {
  request asked = {.language = words[0], .target = words[1], .object = equal(words[2], "object")};
  whr_fields input;
  input.data = read_file("/dev/stdin", &input.size);
  asked.name = whr_fields_take(&input);
  const char *text = whr_fields_take(&input);
  list folders = {0};
  for (const char *folder; *(folder = whr_fields_take(&input));) list_add(&folders, folder);
  take_includes(&input, &asked.arguments);
  LIST_EACH (const char *, folder, &folders) {
    // To clang, "-" and a leading '=' or "$SYSROOT" are not names.
    if (strchr("-=$", *folder)) folder = format("./%s", folder);
    list_add(&asked.arguments, format("-I%s", folder));
    if (!strchr(folder, '=')) list_add(&asked.arguments, format("-fmacro-prefix-map=%s/=", folder));
  }
  while (input.size) list_add(&asked.registered_names, whr_fields_take(&input));
  const char *rule = temporary("rule"), *log = temporary("log"), *code = temporary("code");
  list_add_until_null(&asked.arguments, (const char *const *)words + 3);
  list_add_each(&asked.arguments, "-iquote.", "-MD", "-MF", rule, "-MQ", "code");
  asked.path = write_text(asked.name, text, name_lookups(&asked.registered_names));

  pid_t child = start_child(log);
  if (!child) {
    write_code(&asked, code);
    finish(0);
  }
  int status = wait_for(child);
  const char *said = read_file(log, NULL);
  (void)fputs(said, stderr);
  if (status > 128) report("the compiler was stopped: %s", strsignal(status - 128));
  if (status && may_pass(status, said)) finish(1);

  size_t size = 0;
  const char *result = status ? "" : read_file(code, &size);
  put_field(stdout, status ? WHR_VERDICT_REJECTED : WHR_VERDICT_BUILT);
  put_dependencies(rule, asked.path);
  (void)fwrite(result, size, 1, stdout);
}

static void build_opencl_c(char **words) {
  list arguments = {0};
  list_add_until_null(&arguments, (const char *const *)words + 2);
  bytes code = compile_opencl_c(words[0], false, &arguments);
  write_file(words[1], code.data, code.size);
}

void run_device_command(char **words) {
  if (!words[0] || !matches(words[0], "--describe --translate --opencl-c")) return;
  if (equal(words[0], "--describe")) {
    describe();
    finish(0);
  }
  if (!words[1] || !words[2] || !words[3]) fail("%s needs three words after it", words[0]);
  supervise();
  (equal(words[0], "--translate") ? translate : build_opencl_c)(words + 1);
  finish(0);
}
