#include "compiler/about.h"

#include "base/json_text.h"
#include "compiler/opencl_c.h"
#include "compiler/ptx_backend.h"
#include "compiler/toolchain.h"
#include "image/translation.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The manual page is made from this: man/make-page has the layout.
static const char help[] =
    "Usage: wherry-c++ [OPTION]... FILE...\n"
    "       wherry-c++ --help | --version [--json]\n"
    "Compiles and links C++ with SYCL kernels, with stock clang 22. Its objects are ordinary, and\n"
    "its programs find libwherry. It takes clang++'s options, accepts DPC++'s usual ones, and has\n"
    "these of its own.\n\n"
    "Options:\n"
    "  -fsycl-targets=spir64,nvptx64-nvidia-cuda\n"
    "                         SPIR-V (the default), PTX for NVIDIA's GPUs, or both\n"
    "  --offload-arch=sm_90   PTX for that architecture and later ones (default sm_70)\n"
    "  --cuda-path=FOLDER     the CUDA toolkit whose libdevice gives PTX its math\n"
    "  -fsycl-device-code-split=auto|per_kernel|per_source\n"
    "                         which kernels a driver builds together (default auto)\n"
    "  -fno-sycl-id-queries-fit-in-int\n"
    "                         keep a 32-bit index exact where it wraps within a work-group\n"
    "  -fsycl-device-only     write the fat binary alone; with -E or -S, the device's text or IR\n"
    "  -v                     print each command\n"
    "  --version              print this version and clang's\n"
    "  --version --json       print one JSON object, with the folders and files that it uses\n\n"
    "Environment:\n"
    "  WHERRY_CLANG           another clang 22\n"
    "  WHERRY_LIBDEVICE       CUDA's libdevice.10.bc\n"
    "  WHERRY_LIBCLC          libclc's nvptx64--nvidiacl.bc\n"
    "  WHERRY_HEADER_CACHE    0 keeps no precompiled headers: see 'wherry help settings'\n"
    "  TMPDIR                 where its temporary files go\n\n"
    "Exit status:\n"
    "  0   success\n"
    "  1   any failure, a wrong command line too, as with clang\n\n"
    "Examples:\n"
    "  wherry-c++ -O2 app.cpp -o app\n"
    "  wherry-c++ -c kernels.cpp -fsycl-targets=spir64,nvptx64-nvidia-cuda\n"
    "  make CXX=wherry-c++\n";

static void print_json(void) {
  const char *const fields[][2] = {{"name", "wherry-c++"},
                                   {"version", WHR_RELEASE},
                                   {"headers", header_folder()},
                                   {"library_folder", library_folder()},
                                   {"clang", find_program(clang_program())},
                                   {"libclc", if_there(libclc_file(), R_OK)},
                                   {"libdevice", if_there(libdevice_file(), R_OK)}};
  for (size_t i = 0; i < COUNT(fields); i++) {
    size_t room = strlen("\\ufffd") * strlen(fields[i][1]) + sizeof "\\ufffd";
    char *text = allocate(room, 1);
    whr_json_escape(fields[i][1], text, room);
    printf("%s\n  \"%s\": %s", i ? "," : "{", fields[i][0],
           *text ? format("\"%s\"", text) : "null");
  }
  puts("\n}");
}

void answer_about(const options *given, const list *words) {
  if (!given->help && !given->version) return;
  bool json = false;
  LIST_EACH (const char *, word, words) json |= equal(word, "--json");
  bool has_clang = *find_program(clang_program());
  if (given->help)
    (void)fputs(help, stdout);
  else if (json)
    print_json();
  else
    printf("wherry-c++ " WHR_RELEASE "\n%s", has_clang ? "" : "clang 22 was not found\n");
  if (fflush(stdout) != 0 || ferror(stdout))
    fail("cannot write to standard output: %s", strerror(errno));
  if (given->help || json || !has_clang) finish(0);
}
