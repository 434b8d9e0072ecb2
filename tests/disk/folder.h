// What the disk cache's tests share. The runtime runs in children only, as separate programs would.
#ifndef WHR_TESTS_DISK_FOLDER_H
#define WHR_TESTS_DISK_FOLDER_H

#include "cache/disk.h"
#include "cache/disk_folder.h"
#include "runtime/support.h"

/// A test that runs in an empty working folder, with the cache in "cache" below it.
#define FOLDER_TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

/// Forks. The child gets 0, the "NAME=value" variables up to a NULL, and an open fixture.
pid_t start_program(char *const *variables);
/// Waits for the cache's writes, which `exit` does only briefly, closes the fixture and exits.
_Noreturn void end_program(void);
void expect_success(pid_t program);

/// Runs the statement after it in a new process, and waits for that.
#define IN_PROGRAM(...)                                                                            \
  for (pid_t child = start_program((char *[]){__VA_ARGS__, NULL});                                 \
       !child || (expect_success(child), false); end_program())
#define DEFAULTS "WHERRY_DISK_CACHE=1"

typedef enum origin { BUILT, FROM_DISK, FROM_MEMORY } origin;

/// Launches a `stamp` kernel, checks what it wrote, and tells where its program came from.
origin launch_from(whr_kernel *kernel, unsigned stamp);
/// The same with an image that is made for the launch.
origin run_stamp(unsigned stamp);
#define EXPECT_STAMP(stamp, from) assert_int_equal(run_stamp(stamp), from)

size_t count_files(whr_disk_kind kind);
/// The entry used last.
whr_disk_file newest_entry(void);
/// Valid until the next call.
const char *path_of(const whr_disk_file *file);

void write_bytes(const char *path, const void *data, size_t size);
/// The caller frees them.
unsigned char *read_bytes(const char *path, size_t *out_size);

#endif
