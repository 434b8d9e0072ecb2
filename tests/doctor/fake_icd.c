// An OpenCL driver whose file's name says what is wrong with it.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_called(const char *word) {
  Dl_info self;
  return dladdr((void *)is_called, &self) && strstr(basename(self.dli_fname), word);
}

static int32_t list_platforms(uint32_t capacity, void **platforms, uint32_t *out_count) {
  if (is_called("crash")) {
    (void)fputs("the driver's last words\n", stderr);
    abort();
  }
  // A loader passes over this platform, since it cannot be asked its name.
  static void *platform;
  if (capacity) *platforms = (void *)&platform;
  if (out_count) *out_count = !is_called("idle");
  return is_called("idle") ? -1001 : 0;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name) {
  return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)list_platforms : NULL;
}
