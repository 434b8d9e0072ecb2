// The input is a letter that says which of the cache folder's files it is, then the file.
#include "fuzz.h"

#include "cache/disk.h"
#include "cache/disk_folder.h"
#include "cache/sampled.h"
#include "image/translation.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

static const whr_disk_key key = {0x0123456789abcdef, 0xfedcba9876543210};
static char path[PATH_MAX];
static int folder = -1;

static void empty_folder(void) {
  unlinkat(folder, whr_disk_name_of(&key, WHR_DISK_ENTRY).text, 0);
  unlinkat(folder, WHR_DISK_TALLY, 0);
  unlinkat(folder, WHR_DISK_NOTES, 0);
}

static void remove_folder(void) { rmdir(path); }

static void make_folder(void) {
  const char *temporary = getenv("TMPDIR");
  (void)snprintf(path, sizeof path, "%s/wherry-fuzz-XXXXXX", temporary ? temporary : "/tmp");
  REQUIRE(mkdtemp(path) && !atexit(remove_folder));
  REQUIRE(!setenv("WHERRY_DISK_CACHE_DIR", path, 1) && !setenv("WHERRY_DISK_CACHE", "on", 1));
  REQUIRE(!setenv("WHERRY_DISK_CACHE_MAX_BYTES", "1M", 1));
  REQUIRE(whr_disk_open(false, &folder) == WHR_OK && folder >= 0);
}

static void put_file(const char *name, const void *data, size_t size) {
  int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size && !close(file));
}

// A translation's payload is fields, and a driver's binary ends with a stamp.
static void read_payload(char *payload, size_t size) {
  for (whr_fields rest = {payload, size}; rest.size;) {
    const char *field = whr_fields_take(&rest);
    REQUIRE(field + strlen(field) <= payload + size && rest.data + rest.size == payload + size);
  }
  whr_sampled sampled = {0};
  REQUIRE(whr_sampled_add(&sampled, "", &(struct stat){0}, key) == WHR_OK);
  size_t left = size;
  if (whr_sampled_check(&sampled, payload, &left)) REQUIRE(left < size && !payload[left]);
  whr_sampled_free(&sampled);
}

static void read_entry(const char *file, size_t size) {
  put_file(whr_disk_name_of(&key, WHR_DISK_ENTRY).text, file, size);
  void *payload;
  size_t payload_size;
  const char *label;
  if (!ACCEPTS(whr_disk_read(folder, &key, false, &payload, &payload_size, &label))) {
    REQUIRE(!payload && !whr_disk_get(&key, &payload_size));
    return;
  }
  REQUIRE(payload && payload_size < size && !memcmp(payload, file, payload_size));
  REQUIRE(!((char *)payload)[payload_size] && payload_size + strlen(label) < size);
  read_payload(payload, payload_size);
  free(payload);
}

// Makes the checksum right, so that what lies behind it is reached.
static void read_signed_entry(char *file, size_t size) {
  whr_disk_key sum;
  if (size < sizeof sum) return;
  sum = whr_disk_digest(file, size - sizeof sum);
  sum = (whr_disk_key){htole64(sum.high), htole64(sum.low)};
  memcpy(file + size - sizeof sum, &sum, sizeof sum);
  read_entry(file, size);
}

// A tally is only a hint: whatever it says, an entry that fits is kept.
static void write_beside_tally(const char *file, size_t size) {
  put_file(WHR_DISK_TALLY, file, size);
  whr_disk_put(&key, file, file, size);
  size_t payload_size;
  void *payload = whr_disk_get(&key, &payload_size);
  REQUIRE(payload && payload_size == size && !memcmp(payload, file, size));
  free(payload);
}

// The first note gets its checksum, and is also the payload, which so ends with that note's stamp.
static void read_notes(char *file, size_t size) {
  const size_t part = sizeof(whr_disk_key);
  if (size < 3 * part) return;
  whr_disk_key sum = whr_disk_digest(file, 2 * part);
  memcpy(file + 2 * part, &sum, part);
  put_file(WHR_DISK_NOTES, file, size);
  file[part] = '\0';
  read_payload(file, part);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (folder < 0) make_folder();
  if (!size) return 0;
  char *file = fuzz_copy(data + 1, --size);
  switch (*data) {
  case 'e': read_entry(file, size); break;
  case 'n': read_notes(file, size); break;
  case 't': write_beside_tally(file, size); break;
  default: read_signed_entry(file, size);
  }
  free(file);
  empty_folder();
  return 0;
}
