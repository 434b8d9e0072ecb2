// Usage: assemble PTXAS FILE...
//
// Passes all the PTX of programs and libraries through ptxas. A file with kernels must have some.
#include "base/error.h"
#include "base/file.h"
#include "image/fatbin.h"
#include "tools/scan.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t assembled;

static whr_status assemble(char *ptxas, const whr_variant *variant) {
  char *command[] = {ptxas, "-c", "-O0", "-arch=sm_90", "-o", "module.cubin", "module.ptx", NULL};
  WHR_TRY(whr_file_write("module.ptx", variant->code, variant->size));
  pid_t child;
  int status = 1;
  if (posix_spawn(&child, ptxas, NULL, NULL, command, environ) == 0) waitpid(child, &status, 0);
  assembled++;
  return status ? whr_fail(WHR_ERROR_BUILD, "ptxas refuses %s", variant->unit) : WHR_OK;
}

static whr_status visit(const unsigned char *data, size_t offset, size_t size, void *ptxas) {
  whr_fatbin fatbin;
  WHR_TRY(whr_fatbin_read(data + offset, size, &fatbin));
  whr_status status = WHR_OK;
  for (size_t i = 0; i < fatbin.variant_count && status == WHR_OK; i++)
    if (fatbin.variants[i].format == WHR_FORMAT_PTX) status = assemble(ptxas, &fatbin.variants[i]);
  whr_fatbin_free(&fatbin);
  return status;
}

int main(int argc, char **argv) {
  for (int i = 2; i < argc; i++) {
    void *data = NULL;
    size_t size = 0, before = assembled;
    whr_status status = whr_file_read(argv[i], &data, &size);
    if (status == WHR_OK) status = scan_each(data, size, visit, argv[1]);
    free(data);
    if (status == WHR_ERROR_NO_KERNEL || (status == WHR_OK && assembled > before)) continue;
    (void)fprintf(stderr, "%s: %s\n", argv[i], status ? whr_error_message() : "it has no PTX");
    return 1;
  }
  printf("%zu modules\n", assembled);
  return !assembled;
}
