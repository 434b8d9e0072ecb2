// Where the cache is, when it is trusted, and how it is kept within its limit. On the mock.
#include "disk/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NO_DIR "WHERRY_DISK_CACHE_DIR="

// It stands in for the C library's, in libwherry too. Writes of entries are the only large ones.
static enum { WORKING, FULL, FATAL } disk;
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those names are reserved
__attribute__((visibility("default"))) ssize_t write(int file, const void *data, size_t size) {
  if (disk == WORKING || size < 512) return syscall(SYS_write, file, data, size);
  syscall(SYS_write, file, data, size / 2);
  if (disk == FATAL) kill(getpid(), SIGKILL);
  errno = ENOSPC;
  return -1;
}

static unsigned mode_of(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_mode & ALLPERMS : 0;
}

// "NAME=<the working folder>/path", valid until the next call.
static char *absolute(const char *name, const char *path) {
  static char text[2 * PATH_MAX];
  char folder[PATH_MAX];
  (void)snprintf(text, sizeof text, "%s=%s/%s", name, getcwd(folder, sizeof folder), path);
  return text;
}

static void expect_no_caching(void) {
  EXPECT_STAMP(1, BUILT);
  EXPECT_STAMP(1, BUILT);
}

DEFINE_TEST(folder_follows_the_settings_and_is_private) {
  assert_int_equal(mkdir("home", S_IRWXU), 0);
  IN_PROGRAM("WHERRY_DISK_CACHE=", NO_DIR, absolute("HOME", "home"), "XDG_CACHE_HOME=relative")
  EXPECT_STAMP(1, BUILT);
  assert_int_equal(mode_of("home/.cache/wherry"), 0700);
  IN_PROGRAM(NO_DIR, absolute("XDG_CACHE_HOME", "x/dg")) EXPECT_STAMP(1, BUILT);
  assert_int_equal(mode_of("x/dg/wherry"), 0700);
  IN_PROGRAM(NO_DIR, "SYCL_CACHE_DIR=x/dg") EXPECT_STAMP(1, FROM_DISK);
  IN_PROGRAM("SYCL_CACHE_DIR=x/dg") {
    umask(0);
    assert_int_equal(chdir("home"), 0);
    EXPECT_STAMP(1, BUILT);
  }
  whr_disk_file entry = newest_entry();
  assert_int_equal(mode_of("cache"), 0700);
  assert_int_equal(mode_of(path_of(&entry)), 0600);
}

DEFINE_TEST(cache_that_is_off_neither_reads_nor_writes) {
  IN_PROGRAM("WHERRY_DISK_CACHE=Off") {
    expect_no_caching();
    FAILS(whr_disk_cache_check(here.device), UNSUPPORTED, "turned off");
    FAILS(whr_disk_cache_check(NULL), INVALID_HANDLE, "NULL");
  }
  assert_int_equal(mode_of("cache"), 0);
  IN_PROGRAM("SYCL_CACHE_PERSISTENT=0") EXPECT_STAMP(1, BUILT);
  IN_PROGRAM("WHERRY_DISK_CACHE=", "SYCL_CACHE_PERSISTENT=0") expect_no_caching();
  IN_PROGRAM("WHERRY_DISK_CACHE=", "SYCL_CACHE_PERSISTENT=1") EXPECT_STAMP(1, FROM_DISK);
}

DEFINE_TEST(missing_or_unusable_home_is_a_miss) {
  write_bytes("file", "", 0);
  IN_PROGRAM(NO_DIR, "HOME=") {
    expect_no_caching();
    FAILS(whr_disk_cache_check(here.device), IO, "set HOME");
  }
  IN_PROGRAM(NO_DIR, absolute("HOME", "nobody")) {
    expect_no_caching();
    FAILS(whr_disk_cache_check(here.device), IO, "cannot create", "nobody");
  }
  assert_int_equal(mode_of("nobody"), 0);
  IN_PROGRAM(NO_DIR, absolute("HOME", "file")) expect_no_caching();
  IN_PROGRAM(NO_DIR "file") expect_no_caching();
}

// Root may write anywhere, unless it gives that right up.
static void obey_permissions(void) {
  struct {
    uint32_t version;
    int pid;
  } header = {0x20080522, 0};
  assert_int_equal(syscall(SYS_capset, &header, (uint32_t[6]){0}), 0);
}

DEFINE_TEST(read_only_folder_gives_its_hits_and_takes_no_more) {
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(2, BUILT);
  assert_int_equal(chmod("cache", S_IRUSR | S_IXUSR), 0);
  IN_PROGRAM(DEFAULTS) {
    obey_permissions();
    EXPECT_STAMP(2, FROM_DISK);
    expect_no_caching();
  }
  assert_int_equal(chmod("cache", S_IRWXU), 0);
}

DEFINE_TEST(full_disk_is_a_miss_and_leaves_nothing_behind) {
  IN_PROGRAM(DEFAULTS) {
    disk = FULL;
    expect_no_caching();
  }
  IN_PROGRAM(DEFAULTS) {
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}), 0);
    expect_no_caching();
    whr_disk_put(&(whr_disk_key){1, 1}, "from a thread that takes signals", (char[200]){0}, 200);
  }
  for (whr_disk_kind kind = WHR_DISK_ENTRY; kind <= WHR_DISK_TEMPORARY; kind++)
    assert_int_equal(count_files(kind), 0);
}

static void set_age(const char *path, time_t seconds) {
  struct timespec then = {.tv_sec = time(NULL) - seconds};
  assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

DEFINE_TEST(writer_killed_half_way_is_a_miss_and_is_cleared_up) {
  pid_t writer = start_program((char *[]){NULL});
  if (!writer) {
    disk = FATAL;
    run_stamp(1);
    end_program();
  }
  int status = 0, folder;
  waitpid(writer, &status, 0);
  assert_int_equal(WTERMSIG(status), SIGKILL);
  assert_int_equal(count_files(WHR_DISK_ENTRY), 0);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, BUILT);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, FROM_DISK);
  assert_int_equal(count_files(WHR_DISK_TEMPORARY), 1); // it might be a live writer's

  whr_disk_file *files;
  size_t count;
  assert_int_equal(whr_disk_open(false, &folder), WHR_OK);
  assert_int_equal(whr_disk_scan(folder, &files, &count), WHR_OK);
  for (size_t i = 0; i < count; i++) set_age(path_of(&files[i]), 86400);
  assert_int_equal(whr_disk_trim(folder), WHR_OK);
  free(files);
  close(folder);
  assert_int_equal(count_files(WHR_DISK_TEMPORARY), 0);
  assert_int_equal(count_files(WHR_DISK_ENTRY), 1);
}

DEFINE_TEST(what_others_can_write_to_is_not_trusted) {
  IN_PROGRAM(DEFAULTS) {
    EXPECT_STAMP(1, BUILT);
    whr_disk_cache_flush();
    whr_disk_file entry = newest_entry();
    static const mode_t modes[] = {0770, 0707, 01777};
    for (size_t i = 0; i < COUNT(modes); i++) {
      assert_int_equal(chmod("cache", modes[i]), 0);
      expect_no_caching();
      FAILS(whr_disk_cache_check(here.device), IO, "others can write");
      whr_disk_cache_flush();
    }
    assert_int_equal(chmod("cache", 0755), 0);
    EXPECT_STAMP(1, FROM_DISK);

    assert_int_equal(chmod(path_of(&entry), 0666), 0);
    EXPECT_STAMP(1, BUILT);
    EXPECT_STAMP(1, FROM_DISK);
    assert_int_equal(rename(path_of(&entry), "moved") || symlink("../moved", path_of(&entry)), 0);
    EXPECT_STAMP(1, BUILT);
    EXPECT_STAMP(1, FROM_DISK);
    assert_int_equal(remove(path_of(&entry)) || mkfifo(path_of(&entry), 0600), 0);
    EXPECT_STAMP(1, BUILT);
    EXPECT_STAMP(1, FROM_DISK);
  }
}

DEFINE_TEST(entry_under_another_keys_name_is_a_miss) {
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, BUILT);
  whr_disk_file first = newest_entry();
  assert_int_equal(rename(path_of(&first), "moved"), 0);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(2, BUILT);
  whr_disk_file second = newest_entry();
  assert_int_equal(rename("moved", path_of(&second)), 0);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(2, BUILT);
}

DEFINE_TEST(least_recently_used_entries_go_first) {
  whr_disk_file entry;
  for (unsigned stamp = 1; stamp <= 3; stamp++) {
    IN_PROGRAM(DEFAULTS) EXPECT_STAMP(stamp, BUILT);
    entry = newest_entry();
    set_age(path_of(&entry), 100 - stamp);
  }
  write_bytes("cache/notes", (char[1 << 16]){0}, 1 << 16);
  set_age("cache/notes", 86400);
  char limit[64];
  (void)snprintf(limit, sizeof limit, "WHERRY_DISK_CACHE_MAX_BYTES=%zu", (size_t)entry.size * 3);
  IN_PROGRAM(limit) {
    EXPECT_STAMP(1, FROM_DISK);
    EXPECT_STAMP(4, BUILT);
  }
  assert_int_equal(count_files(WHR_DISK_ENTRY), 3);
  IN_PROGRAM(limit) {
    EXPECT_STAMP(1, FROM_DISK);
    EXPECT_STAMP(3, FROM_DISK);
    EXPECT_STAMP(4, FROM_DISK);
    write_bytes("cache/" WHR_DISK_TALLY, "=0\n+x", 5);
    for (unsigned stamp = 10; stamp < 50; stamp++) EXPECT_STAMP(stamp, BUILT);
  }
  assert_in_range(count_files(WHR_DISK_ENTRY), 1, 3);
  assert_int_not_equal(mode_of("cache/notes"), 0);
  // An entry that could never fit evicts nothing.
  IN_PROGRAM("WHERRY_DISK_CACHE_MAX_BYTES=100") expect_no_caching();
  assert_in_range(count_files(WHR_DISK_ENTRY), 1, 3);
}

// How often a hit and a write open or read anything in the folder; and the folder is not listed.
static size_t count_accesses(unsigned new_stamp) {
  int watcher = inotify_init1(IN_NONBLOCK);
  assert_true(inotify_add_watch(watcher, "cache", IN_OPEN | IN_ACCESS) >= 0);
  IN_PROGRAM(DEFAULTS) {
    EXPECT_STAMP(1, FROM_DISK);
    EXPECT_STAMP(new_stamp, BUILT);
  }
  static _Alignas(struct inotify_event) char events[1 << 16];
  ssize_t size = read(watcher, events, sizeof events);
  close(watcher);
  size_t count = 0;
  for (ssize_t at = 0; at < size; count++) {
    const struct inotify_event *event = (const void *)(events + at);
    assert_int_not_equal(event->mask, IN_ACCESS | IN_ISDIR);
    at += (ssize_t)(sizeof *event + event->len);
  }
  assert_int_not_equal(count, 0);
  return count;
}

static void add_entries(uint64_t from, uint64_t to) {
  whr_disk_file sample = newest_entry(), copy;
  char first[PATH_MAX];
  (void)snprintf(first, sizeof first, "%s", path_of(&sample));
  for (uint64_t n = from; n < to; n++) {
    copy.name = whr_disk_name_of(&(whr_disk_key){0, n}, WHR_DISK_ENTRY);
    assert_int_equal(link(first, path_of(&copy)), 0);
  }
}

DEFINE_TEST(ten_thousand_entries_cost_a_lookup_no_more_than_ten) {
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, BUILT);
  add_entries(1, 10);
  size_t with_ten = count_accesses(2);
  add_entries(11, 10000);
  assert_int_equal(count_files(WHR_DISK_ENTRY), 10000);
  assert_int_equal(count_accesses(3), with_ten);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FOLDER_TEST(folder_follows_the_settings_and_is_private),
      FOLDER_TEST(cache_that_is_off_neither_reads_nor_writes),
      FOLDER_TEST(missing_or_unusable_home_is_a_miss),
      FOLDER_TEST(read_only_folder_gives_its_hits_and_takes_no_more),
      FOLDER_TEST(full_disk_is_a_miss_and_leaves_nothing_behind),
      FOLDER_TEST(writer_killed_half_way_is_a_miss_and_is_cleared_up),
      FOLDER_TEST(what_others_can_write_to_is_not_trusted),
      FOLDER_TEST(entry_under_another_keys_name_is_a_miss),
      FOLDER_TEST(least_recently_used_entries_go_first),
      FOLDER_TEST(ten_thousand_entries_cost_a_lookup_no_more_than_ten),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
