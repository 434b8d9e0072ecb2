#include "compiler/toolchain.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *setting_or(const char *variable, const char *fallback) {
  const char *chosen = getenv(variable);
  return chosen && *chosen ? chosen : fallback;
}

const char *clang_program(void) {
  return setting_or("WHERRY_CLANG", access(WHR_CLANG, X_OK) == 0 ? WHR_CLANG : "clang-22");
}

const char *find_file(const char *variable, const char *const *candidates, size_t count) {
  size_t i = 0;
  while (i + 1 < count && access(candidates[i], R_OK) != 0) i++;
  return setting_or(variable, candidates[i]);
}

const char *if_there(const char *path, int access_mode) {
  return access(path, access_mode) == 0 ? path : "";
}

const char *find_program(const char *name) {
  if (strchr(name, '/')) return if_there(name, X_OK);
  char *folders = format("%s", getenv("PATH") ? getenv("PATH") : "/usr/bin");
  for (const char *folder; (folder = strsep(&folders, ":"));) {
    const char *path = if_there(format("%s/%s", *folder ? folder : ".", name), X_OK);
    if (*path) return path;
  }
  return "";
}

// A prefix may name its folders otherwise than the build tree does.
static const char *find_folder(const char *installed, const char *built, const char *file) {
  char *own = realpath("/proc/self/exe", NULL);
  if (!own) fail("cannot find its own file: %s", strerror(errno));
  own[file_name(own) - own] = 0;
  const char *choices[] = {installed, built};
  for (size_t i = 0; i < COUNT(choices); i++) {
    const char *folder = realpath(format("%s%s", own, choices[i]), NULL);
    if (folder && access(format("%s/%s", folder, file), F_OK) == 0) return folder;
  }
  fail("'%s%s/%s' is missing: move the whole prefix, not wherry-c++ alone", own, installed, file);
}

const char *header_folder(void) {
  return find_folder(WHR_BIN_TO_INCLUDE, "../include", "wherry/wherry.h");
}

const char *library_folder(void) { return find_folder(WHR_BIN_TO_LIB, "../lib", "libwherry.so"); }

list clang_command(const options *given, unsigned step) {
  list command = {0};
  list_add_each(&command, clang_program(), "--driver-mode=g++", "-Qunused-arguments",
                "-fno-crash-diagnostics");
  if (given->dry_run) list_add(&command, "-###");
  add_arguments(&command, given, step);
  if (!(step & (FOR_HOST | FOR_DEVICE | FOR_OTHER))) return command;

  // As -isystem, the system's own folder would come before the C++ library's and break it.
  const char *headers = header_folder();
  if (!equal(headers, "/usr/include")) list_add_each(&command, "-isystem", headers);
  if (step == FOR_OTHER || given->before_cxx17) return command;
  list_add(&command, "-DWHR_SYCL_COMPILER=1");
  // With -fsycl, the host's pass would warn of each option that a device ignores.
  if (step == FOR_HOST)
    list_add_each(&command, "-Xclang", "-fsycl-is-host", "-Xclang", "-sycl-std=2020");
  else
    list_add_each(&command, "-fsycl", "-fsycl-device-only");
  return command;
}
