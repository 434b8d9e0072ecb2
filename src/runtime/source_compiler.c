#include "runtime/source_compiler.h"

#include "base/file.h"
#include "base/lock.h"
#include "image/reader.h"
#include "runtime/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_COUNT = 3 };

static whr_lock found_lock; // guards `found`
static whr_compiler *found;

static whr_status fail_system(const char *what) {
  return errno == ENOMEM ? whr_fail_no_memory()
                         : whr_fail(WHR_ERROR_IO, "cannot %s wherry-c++: %m", what);
}

// The streams are files in memory: unlike pipes they never fill up or raise SIGPIPE, and it does
// not matter who else inherits them.
static whr_status open_stream(int *out_file) {
  int file = memfd_create("wherry", MFD_CLOEXEC);
  // If the program has closed a standard stream, what it prints must not land here.
  *out_file = file < 0 ? file : fcntl(file, F_DUPFD_CLOEXEC, STREAM_COUNT);
  whr_status status = *out_file < 0 ? fail_system("open a stream for") : WHR_OK;
  if (file >= 0) close(file);
  return status;
}

static whr_status read_stream(int file, char **out_data, size_t *out_size) {
  struct stat status;
  if (fstat(file, &status) != 0) return fail_system("read from");
  *out_size = (size_t)status.st_size;
  *out_data = calloc(*out_size + 1, 1);
  if (!*out_data) return whr_fail_no_memory();
  return whr_read_all(file, *out_data, *out_size, 0) ? WHR_OK : fail_system("read from");
}

// Gives 0 or an errno. The child gets none of the program's files, signal mask or ignored signals.
static int spawn(const whr_compiler *compiler, char **argv, const int *streams, pid_t *out_child) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  // In a group of its own, it is spared a Ctrl-C that the program handles.
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  int code = 0;
  for (int i = 0; i < STREAM_COUNT && !code; i++)
    code = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
#if __GLIBC_PREREQ(2, 34)
  if (!code) code = posix_spawn_file_actions_addclosefrom_np(&actions, STREAM_COUNT);
#endif
  if (!code)
    code = posix_spawn(out_child, *argv, &actions, &attributes, argv, compiler->environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

static whr_status run(const whr_compiler *compiler, const whr_list *arguments, const int *streams) {
  char **argv = (char **)calloc(arguments->count + 2, sizeof *argv);
  if (!argv) return whr_fail_no_memory();
  argv[0] = compiler->program;
  for (size_t i = 0; i < arguments->count; i++) argv[i + 1] = arguments->items[i];
  pid_t child = 0;
  int code = spawn(compiler, argv, streams, &child);
  free((void *)argv);
  errno = code;
  if (code) return fail_system("start");
  // ECHILD too means that it has ended: the program ignores SIGCHLD, or has reaped it.
  while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
  return WHR_OK;
}

whr_status whr_compiler_run(const whr_compiler *compiler, const whr_list *arguments,
                            whr_fields input, whr_compiler_output *out_output) {
  *out_output = (whr_compiler_output){0};
  int streams[STREAM_COUNT] = {-1, -1, -1};
  size_t log_size;
  whr_status status = WHR_OK;
  for (int i = 0; i < STREAM_COUNT && status == WHR_OK; i++) status = open_stream(&streams[i]);
  if (status == WHR_OK && !whr_write_all(streams[0], input.data, input.size, 0))
    status = fail_system("write to");
  if (status == WHR_OK) status = run(compiler, arguments, streams);
  if (status == WHR_OK)
    status = read_stream(streams[1], &out_output->reply, &out_output->reply_size);
  if (status == WHR_OK) status = read_stream(streams[2], &out_output->log, &log_size);
  for (int i = 0; i < STREAM_COUNT && streams[i] >= 0; i++) close(streams[i]);
  return status;
}

// A prefix may name its folders otherwise than the build tree does.
static whr_status locate(whr_compiler *compiler) {
  static const char *const folders[] = {WHR_LIB_TO_BIN, "../bin"};
  const char *plugins = whr_backend_folder();
  for (size_t i = 0; i < WHR_COUNT(folders) && *plugins; i++) {
    char *path;
    if (asprintf(&path, "%.*s%s/wherry-c++", (int)(basename(plugins) - plugins), plugins,
                 folders[i]) < 0)
      return whr_fail_no_memory();
    if (access(path, X_OK) == 0) {
      compiler->program = path;
      return WHR_OK;
    }
    free(path);
  }
  return whr_fail(WHR_ERROR_UNSUPPORTED, "wherry-c++ is not installed with this libwherry");
}

// Drops the empty and relative entries of a search path, which depend on the working folder.
static void keep_absolute(char *folders) {
  char *to = folders;
  for (const char *entry = folders; *entry;) {
    size_t length = strcspn(entry, ":");
    if (*entry == '/') {
      if (to != folders) *to++ = ':';
      memmove(to, entry, length);
      to += length;
    }
    entry += length + (entry[length] == ':');
  }
  *to = '\0';
}

// The compiler sees no other variables: LD_PRELOAD, CPATH and their like are meant for others.
static whr_status pass_on(whr_compiler *compiler, const char *variable) {
  const char *value = secure_getenv(variable);
  char **end = compiler->environment, *setting;
  while (*end) end++;
  if (!value) return WHR_OK;
  if (asprintf(&setting, "%s=%s", variable, value) < 0) return whr_fail_no_memory();
  char *folders = setting + strlen(variable) + 1;
  if (strstr(variable, "PATH")) keep_absolute(folders);
  if (*folders)
    *end = setting;
  else
    free(setting);
  return WHR_OK;
}

static whr_status describe(whr_compiler *compiler) {
  void *words[] = {"--describe"};
  whr_compiler_output output;
  whr_status status =
      whr_compiler_run(compiler, &(whr_list){.items = words, .count = 1}, (whr_fields){0}, &output);
  free(compiler->description);
  compiler->description = output.reply;
  whr_fields rest = {output.reply, status == WHR_OK ? output.reply_size : 0};
  const char *release = whr_fields_take(&rest);
  compiler->headers = whr_fields_take(&rest);
  compiler->clang = whr_fields_take(&rest);
  compiler->libclc = whr_fields_take(&rest);
  compiler->libdevice = whr_fields_take(&rest);
  if (status == WHR_OK && strcmp(release, WHR_RELEASE) != 0)
    status = whr_fail(WHR_ERROR_UNSUPPORTED, "'%s' does not start, or is not of release %s: %s",
                      compiler->program, WHR_RELEASE, *release ? release : output.log);
  free(output.log);
  return status;
}

static whr_status examine(whr_compiler *compiler) {
  static const char *const variables[] = {"PATH", "TMPDIR", "WHERRY_CLANG", "WHERRY_LIBCLC",
                                          "WHERRY_LIBDEVICE"};
  _Static_assert(WHR_COUNT(variables) + 2 <= WHR_COUNT(compiler->environment), "room for NULL");
  WHR_TRY(locate(compiler));
  for (size_t i = 0; i < WHR_COUNT(variables); i++) WHR_TRY(pass_on(compiler, variables[i]));
  whr_status status = describe(compiler);
  // It may lead to a driver's own LLVM or C++ library, so it is the last resort.
  if (status == WHR_ERROR_UNSUPPORTED) {
    WHR_TRY(pass_on(compiler, "LD_LIBRARY_PATH"));
    status = describe(compiler);
  }
  return status;
}

static whr_status find(void) {
  whr_compiler *compiler = calloc(1, sizeof *compiler);
  if (!compiler) return whr_fail_no_memory();
  whr_status status = examine(compiler);
  if (status == WHR_OK) {
    found = compiler;
    return WHR_OK;
  }
  for (char **setting = compiler->environment; *setting; setting++) free(*setting);
  free(compiler->description);
  free(compiler->program);
  free(compiler);
  return status;
}

whr_status whr_compiler_find(const whr_compiler **out_compiler) {
  whr_lock_take(&found_lock);
  whr_status status = found ? WHR_OK : find();
  *out_compiler = found;
  whr_lock_drop(&found_lock);
  if (status != WHR_OK || *(*out_compiler)->clang) return status;
  return whr_fail(WHR_ERROR_UNSUPPORTED,
                  "clang 22 was not found (install it, or set WHERRY_CLANG)");
}
