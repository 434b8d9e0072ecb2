#include "disk/folder.h"

#include "base/file.h"

#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// One name serves all of a run's tests, as this process reads its own settings only once.
static char scratch[32];

int enter_scratch(void **state) {
  (void)state;
  (void)snprintf(scratch, sizeof scratch, "disk cache %d", getpid());
  umask(S_IWGRP | S_IWOTH);
  return mkdir(scratch, S_IRWXU) || chdir(scratch) || setenv("WHERRY_DISK_CACHE", "1", 1) ||
         setenv("WHERRY_DISK_CACHE_DIR", "cache", 1) || unsetenv("XDG_CACHE_HOME") ||
         setenv("WHERRY_DISK_CACHE_WAIT", "3600", 1) || !whr_disk_path();
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

int leave_scratch(void **state) {
  (void)state;
  return chdir("..") || nftw(scratch, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

pid_t start_program(char *const *variables) {
  (void)fflush(NULL);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  (void)signal(SIGSEGV, SIG_DFL);
  for (; *variables; variables++) putenv(*variables);
  open_fixture(NULL);
  return 0;
}

void end_program(void) {
  whr_disk_cache_flush();
  close_fixture(NULL);
  exit(0);
}

void expect_success(pid_t program) {
  int status = -1;
  waitpid(program, &status, 0);
  assert_int_equal(status, 0);
}

origin launch_from(whr_kernel *kernel, unsigned stamp) {
  whr_cache_stats before = cache_of(&here);
  OK(whr_queue_fill(here.queue, here.slots, &(uint32_t){0}, sizeof(uint32_t), 1, 0, NULL, NULL));
  OK(launch_stamp(&here, kernel, 0));
  assert_int_equal(read_slot(&here, 0), stamp);
  whr_cache_stats after = cache_of(&here);
  uint64_t builds = after.builds - before.builds, hits = after.disk_hits - before.disk_hits;
  assert_in_range(builds + hits, 0, 1);
  return builds ? BUILT : hits ? FROM_DISK : FROM_MEMORY;
}

origin run_stamp(unsigned stamp) {
  whr_kernel *kernel = new_stamped(stamp, false, "stamp");
  origin from = launch_from(kernel, stamp);
  whr_kernel_release(kernel);
  return from;
}

static size_t find_files(whr_disk_kind kind, whr_disk_file *out_last) {
  int folder;
  whr_disk_file *files = NULL;
  size_t count = 0, matches = 0;
  assert_int_equal(whr_disk_open(false, &folder), WHR_OK);
  if (folder < 0) return 0;
  assert_int_equal(whr_disk_scan(folder, &files, &count), WHR_OK);
  for (size_t i = 0; i < count; i++) {
    if (files[i].kind != kind) continue;
    *out_last = files[i];
    matches++;
  }
  free(files);
  close(folder);
  return matches;
}

size_t count_files(whr_disk_kind kind) { return find_files(kind, &(whr_disk_file){0}); }

whr_disk_file newest_entry(void) {
  whr_disk_file file = {0};
  assert_true(find_files(WHR_DISK_ENTRY, &file));
  return file;
}

const char *path_of(const whr_disk_file *file) {
  static char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "cache/%s", file->name.text);
  return path;
}

void write_bytes(const char *path, const void *data, size_t size) {
  assert_int_equal(whr_file_write(path, data, size), WHR_OK);
}

unsigned char *read_bytes(const char *path, size_t *out_size) {
  void *data;
  assert_int_equal(whr_file_read(path, &data, out_size), WHR_OK);
  return data;
}
