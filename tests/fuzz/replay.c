// Runs a target once on each file of the folders that are named, with any compiler.
#include "fuzz.h"

#include "base/file.h"

#include <glob.h>
#include <unistd.h>

int main(int argc, char **argv) {
  size_t count = 0;
  for (int i = 1; i < argc; i++) {
    glob_t files;
    REQUIRE(!chdir(argv[i]) && !glob("*", 0, NULL, &files));
    for (size_t f = 0; f < files.gl_pathc; f++, count++) {
      (void)fprintf(stderr, "%s/%s\n", argv[i], files.gl_pathv[f]);
      void *data;
      size_t size;
      REQUIRE(whr_file_read(files.gl_pathv[f], &data, &size) == WHR_OK);
      LLVMFuzzerTestOneInput(data, size);
      free(data);
    }
    globfree(&files);
  }
  return count ? EXIT_SUCCESS : EXIT_FAILURE;
}
