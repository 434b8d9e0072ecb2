#include "host.h"

#include <stdio.h>

#ifndef __clang_analyzer__ // which would report on stb's code
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb_image_write.h>

// stb's own file output does not notice a full disk.
static void append(void *file, void *data, int size) { (void)fwrite(data, 1, (size_t)size, file); }

bool write_picture(const char *path, const unsigned char pixels[4 * CELLS]) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  bool written = stbi_write_png_to_func(append, file, WIDTH, HEIGHT, 4, pixels, 0) && !ferror(file);
  return fclose(file) == 0 && written;
}
