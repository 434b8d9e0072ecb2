#include "base/file.h"

#include "base/error.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static whr_status fail_io(const char *verb, const char *path) {
  return whr_fail(WHR_ERROR_IO, "cannot %s '%s': %m", verb, path);
}

static whr_status read_to_end(int file, const char *path, char **data, size_t *size) {
  struct stat status;
  if (fstat(file, &status) != 0) return fail_io("read", path);
  // Pipes have no size. The spare room lets the read that finds the end succeed.
  size_t capacity = (size_t)status.st_size + 4096;
  for (; (size_t)status.st_size <= WHR_MAX_FILE_SIZE && *size <= WHR_MAX_FILE_SIZE; capacity *= 2) {
    if (capacity > WHR_MAX_FILE_SIZE) capacity = WHR_MAX_FILE_SIZE + 1;
    char *grown = realloc(*data, capacity + 1);
    if (!grown) return whr_fail_no_memory();
    *data = grown;
    while (*size < capacity) {
      ssize_t got = read(file, grown + *size, capacity - *size);
      if (got < 0 && errno != EINTR) return fail_io("read", path);
      if (got == 0) {
        grown[*size] = '\0';
        return WHR_OK;
      }
      if (got > 0) *size += (size_t)got;
    }
  }
  return whr_fail(WHR_ERROR_IO, "cannot read '%s': it is larger than the limit of %zu MiB", path,
                  WHR_MAX_FILE_SIZE / WHR_MIB);
}

whr_status whr_file_read(const char *path, void **out_data, size_t *out_size) {
  *out_data = NULL;
  *out_size = 0;
  int file = TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
  if (file < 0) return fail_io("read", path);
  char *data = NULL;
  whr_status status = read_to_end(file, path, &data, out_size);
  close(file);
  if (status == WHR_OK)
    *out_data = data;
  else
    free(data);
  return status;
}

static ssize_t move_some(int file, char *data, size_t size, off_t offset, bool writes) {
  if (offset == WHR_AT_POSITION) return writes ? write(file, data, size) : read(file, data, size);
  return writes ? pwrite(file, data, size, offset) : pread(file, data, size, offset);
}

static bool move_all(int file, char *data, size_t size, off_t offset, bool writes) {
  while (size) {
    ssize_t moved = TEMP_FAILURE_RETRY(move_some(file, data, size, offset, writes));
    if (moved == 0) errno = EIO;
    if (moved <= 0) return false;
    data += moved;
    size -= (size_t)moved;
    if (offset != WHR_AT_POSITION) offset += moved;
  }
  return true;
}

bool whr_read_all(int file, void *data, size_t size, off_t offset) {
  return move_all(file, data, size, offset, false);
}

bool whr_write_all(int file, const void *data, size_t size, off_t offset) {
  return move_all(file, (void *)data, size, offset, true);
}

static bool write_to(const char *path, int flags, const void *data, size_t size) {
  int file = TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (file < 0) return false;
  bool written = whr_write_all(file, data, size, WHR_AT_POSITION);
  return close(file) == 0 && written;
}

whr_status whr_file_write(const char *path, const void *data, size_t size) {
  struct stat existing;
  if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
    return write_to(path, O_TRUNC, data, size) ? WHR_OK : fail_io("write", path);

  static atomic_uint serial;
  char *temporary = NULL;
  if (asprintf(&temporary, "%s.%d-%u.tmp", path, getpid(), atomic_fetch_add(&serial, 1)) < 0)
    return whr_fail_no_memory();
  whr_status status = WHR_OK;
  if (!write_to(temporary, O_EXCL, data, size) || rename(temporary, path) != 0) {
    status = fail_io("write", path);
    unlink(temporary);
  }
  free(temporary);
  return status;
}

whr_status whr_memory_stream_close(FILE *stream, whr_status status, char **text) {
  bool failed = !stream || ferror(stream);
  if (stream && fclose(stream) != 0) failed = true;
  if (status == WHR_OK && (failed || !*text)) status = whr_fail_no_memory();
  if (status == WHR_OK) return status;
  free(*text);
  *text = NULL;
  return status;
}
