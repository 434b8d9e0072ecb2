// Usage: entry put|get
// Writes the recorded entry of the disk cache, or prints it. Its key has a field of each kind.
#include "cache/disk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  whr_disk_key key = whr_disk_key_of("sample");
  whr_disk_key_add_text(&key, "text");
  whr_disk_key_add_number(&key, 42);
  if (argc == 2 && strcmp(argv[1], "put") == 0) {
    whr_disk_put(&key, "a label", "a payload", strlen("a payload"));
    return 0;
  }
  size_t size;
  char *payload = whr_disk_get(&key, &size);
  if (!payload) return 1;
  printf("%.*s\n", (int)size, payload);
  free(payload);
  return 0;
}
