// Reading and writing one entry: the payload, the label with its NUL, then a trailer. With the
// payload in front, the buffer that is read is also the one that is handed out.
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "cache/disk.h"
#include "cache/disk_folder.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LABEL = 1024 };

// Little-endian.
typedef struct trailer {
  char magic[8];
  uint32_t format;
  uint32_t label_size; // with the NULs before and after it
  uint64_t payload_size;
  whr_disk_key key;
  whr_disk_key checksum; // of all the file's bytes before it
} trailer;

static whr_disk_key little_endian(whr_disk_key key) {
  return (whr_disk_key){htole64(key.high), htole64(key.low)};
}

static trailer trailer_of(const whr_disk_key *key, size_t payload_size, size_t label_size) {
  return (trailer){.magic = {'W', 'H', 'R', 'C', 'A', 'C', 'H', 'E'},
                   .format = htole32(WHR_DISK_FORMAT),
                   .label_size = htole32((uint32_t)label_size),
                   .payload_size = htole64(payload_size),
                   .key = little_endian(*key)};
}

static whr_disk_key checksum_of(const char *entry, size_t size) {
  return little_endian(whr_disk_digest(entry, size - sizeof(whr_disk_key)));
}

static whr_status check(const char *entry, size_t size, const whr_disk_key *key,
                        size_t *out_payload_size) {
  trailer found;
  size_t body = size - sizeof found;
  memcpy(&found, entry + body, sizeof found);
  whr_disk_key checksum = checksum_of(entry, size);
  if (memcmp(&checksum, &found.checksum, sizeof checksum) != 0)
    return whr_fail(WHR_ERROR_IO, "its checksum is wrong");
  size_t label_size = le32toh(found.label_size);
  trailer expected = trailer_of(key, body - label_size, label_size);
  if (found.format != expected.format)
    return whr_fail(WHR_ERROR_UNSUPPORTED, "it has format %u, and this Wherry reads %d",
                    le32toh(found.format), WHR_DISK_FORMAT);
  if (label_size < 2 || label_size > body || entry[body - label_size] || entry[body - 1] ||
      memcmp(&expected, &found, offsetof(trailer, checksum)) != 0)
    return whr_fail(WHR_ERROR_IO, "its trailer does not match its name and size");
  *out_payload_size = body - label_size;
  return WHR_OK;
}

static whr_status load(int file, uint64_t size, const whr_disk_key *key, char **entry,
                       size_t *out_payload_size) {
  if (size < sizeof(trailer) || size > WHR_MAX_DISK_ENTRY)
    return whr_fail(WHR_ERROR_IO, "it is too %s", size > WHR_MAX_DISK_ENTRY ? "large" : "short");
  *entry = malloc(size);
  if (!*entry) return whr_fail_no_memory();
  // Not mapped: a file that shrinks, or that another machine replaces, would raise SIGBUS.
  if (!whr_read_all(file, *entry, size, WHR_AT_POSITION))
    return whr_fail(WHR_ERROR_IO, "cannot read it: %m");
  return check(*entry, size, key, out_payload_size);
}

whr_status whr_disk_read(int folder, const whr_disk_key *key, bool use, void **out_data,
                         size_t *out_size, const char **out_label) {
  *out_data = NULL;
  struct stat facts;
  int file =
      whr_disk_open_file(folder, whr_disk_name_of(key, WHR_DISK_ENTRY).text, O_RDONLY, &facts);
  if (file < 0) return errno == ENOENT ? WHR_OK : whr_fail(WHR_ERROR_IO, "cannot open it: %m");
  char *entry = NULL;
  whr_status status = load(file, (uint64_t)facts.st_size, key, &entry, out_size);
  // Access times are often not kept. This one is the file server's, so machines agree on the order.
  if (status == WHR_OK && use) futimens(file, NULL);
  close(file);
  if (status != WHR_OK) {
    free(entry);
    return status;
  }
  *out_data = entry;
  *out_label = entry + *out_size + 1;
  return WHR_OK;
}

void *whr_disk_get(const whr_disk_key *key, size_t *out_size) {
  int folder = whr_disk_try_open(false);
  if (folder < 0) return NULL;
  void *data;
  const char *label;
  // A damaged entry is left for the write that follows: deleting it could hit its replacement.
  if (whr_disk_read(folder, key, true, &data, out_size, &label) != WHR_OK)
    whr_log(WHR_LOG_WARNING, "disk cache: ignoring %s: %s",
            whr_disk_name_of(key, WHR_DISK_ENTRY).text, whr_error_message());
  close(folder);
  return data;
}

// There is no fsync: what a power failure tears, the checksum catches.
static bool publish(int folder, const whr_disk_key *key, const char *entry, size_t size) {
  whr_disk_name temporary = whr_disk_name_of(key, WHR_DISK_TEMPORARY);
  struct stat facts;
  int file = whr_disk_open_file(folder, temporary.text, O_WRONLY | O_CREAT | O_EXCL, &facts);
  bool done = file >= 0 && whr_write_all(file, entry, size, WHR_AT_POSITION);
  // A network file system reports a full disk when the file is closed.
  if (file >= 0 && close(file) != 0) done = false;
  whr_disk_name name = whr_disk_name_of(key, WHR_DISK_ENTRY);
  if (done && renameat(folder, temporary.text, folder, name.text) == 0) return true;
  whr_log(WHR_LOG_WARNING, "disk cache: cannot write '%s/%s': %m", whr_disk_path(), name.text);
  unlinkat(folder, temporary.text, 0);
  return false;
}

static bool fits(uint64_t size) {
  return whr_disk_may_write(size) && size <= WHR_MAX_DISK_ENTRY && size <= whr_disk_limit();
}

void whr_disk_put(const whr_disk_key *key, const char *label, const void *data, size_t size) {
  int folder = whr_disk_try_open(true);
  if (folder < 0) return;
  size_t length = strnlen(label, MAX_LABEL), body = size + length + 2;
  size_t total = body + sizeof(trailer);
  char *entry = fits(total) ? calloc(1, total) : NULL;
  if (entry) {
    if (size) memcpy(entry, data, size);
    memcpy(entry + size + 1, label, length);
    trailer end = trailer_of(key, size, length + 2);
    memcpy(entry + body, &end, sizeof end);
    end.checksum = checksum_of(entry, total);
    memcpy(entry + body, &end, sizeof end);
    if (publish(folder, key, entry, total)) whr_disk_account(folder, total);
  } else {
    whr_log(WHR_LOG_WARNING, "disk cache: there is no room for an entry of %zu bytes", total);
  }
  free(entry);
  close(folder);
}

void whr_disk_remove(const whr_disk_key *key) {
  int folder = whr_disk_try_open(false);
  if (folder < 0) return;
  unlinkat(folder, whr_disk_name_of(key, WHR_DISK_ENTRY).text, 0);
  close(folder);
}
