// wherry-c++, and the clang, linker and libraries that it works with.
#include "base/file.h"
#include "image/reader.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/child.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char host_program[] = "#include <string>\n"
                                   "#include <wherry/types.h>\n"
                                   "int main() { return std::string(whr_version()).empty(); }\n";

static const char sycl_program[] =
    "#include <sycl/sycl.hpp>\n"
    "int main() try {\n"
    "  sycl::queue queue;\n"
    "  int squares[64], *on_device = sycl::malloc_device<int>(64, queue);\n"
    "  queue.parallel_for(64, [=](sycl::id<1> i) { on_device[i] = int(i * i); }).wait();\n"
    "  queue.copy(on_device, squares, 64).wait();\n"
    "  sycl::free(on_device, queue);\n"
    "  for (int i = 0; i < 64; i++)\n"
    "    if (squares[i] != i * i) throw std::runtime_error(\"a result is wrong\");\n"
    "} catch (const std::exception &error) {\n"
    "  std::cerr << error.what() << '\\n';\n"
    "  return 1;\n"
    "}\n";

typedef struct toolchain {
  const char *driver, *release, *headers, *clang, *libclc, *libdevice;
} toolchain;

static const char *resolve(const char *path) {
  char *real = realpath(path, NULL);
  const char *kept = real ? keep("%s", real) : NULL;
  free(real);
  return kept;
}

static const char *find_driver(void) {
  const char *own = resolve("/proc/self/exe");
  const char *path = own ? keep("%.*swherry-c++", (int)(basename(own) - own), own) : "";
  if (access(path, X_OK) == 0) return path;
  report(LEVEL_NOTE, "compiler.absent",
         "For SYCL, install the package wherry-compiler, or install clang-22 and llvm-22-dev and "
         "build Wherry again.",
         "this Wherry has no wherry-c++. The C API needs none");
  return NULL;
}

static void check_path(const char *driver) {
  char *rest = keep("%s", variable("PATH") ? variable("PATH") : "");
  for (const char *folder; (folder = strsep(&rest, ":"));) {
    const char *other = resolve(keep("%s/wherry-c++", *folder ? folder : "."));
    if (!other) continue;
    if (strcmp(other, resolve(driver)) != 0)
      report(LEVEL_WARNING, "compiler.shadowed",
             keep("Put %.*s first in PATH.", (int)(basename(driver) - driver - 1), driver),
             "the wherry-c++ in PATH is another one: %s", other);
    return;
  }
}

static bool describe(toolchain *tools) {
  const char *const words[] = {tools->driver, "--describe", NULL};
  outcome result = run_program(words, NULL);
  whr_fields rest = result.output;
  const char **fields[] = {&tools->release, &tools->headers, &tools->clang, &tools->libclc,
                           &tools->libdevice};
  for (size_t i = 0; i < WHR_COUNT(fields); i++) *fields[i] = whr_fields_take(&rest);
  if (!result.code && strcmp(tools->release, whr_version()) == 0) return true;

  const char *fix = "Install all of Wherry again, into one prefix.";
  bool lacks_llvm = strstr(result.output.data, "libLLVM") != NULL;
  if (lacks_llvm) fix = "Install libllvm22 and clang-22. The C API needs neither.";
  if (result.code && variable("LD_LIBRARY_PATH") && !run_program(words, "LD_LIBRARY_PATH").code)
    fix = "LD_LIBRARY_PATH leads it to another LLVM or C++ library. Unset that while you compile.";
  report(lacks_llvm ? LEVEL_WARNING : LEVEL_PROBLEM, "compiler.start", fix, "%s %s", tools->driver,
         result.code ? describe_outcome(&result) : keep("is of release %s", tools->release));
  return false;
}

static bool check_clang(const toolchain *tools) {
  const char *chosen = variable("WHERRY_CLANG");
  level how_bad = chosen ? LEVEL_PROBLEM : LEVEL_WARNING;
  const char *fix = chosen ? "Set WHERRY_CLANG to a clang 22, or unset it."
                           : "Install clang-22, or set WHERRY_CLANG. The C API needs none.";
  if (!*tools->clang) {
    report(how_bad, "compiler.clang", fix, "%s was not found", chosen ? chosen : "clang 22");
    return false;
  }
  outcome result = run_program((const char *[]){tools->clang, "-dumpversion", NULL}, NULL);
  const char *version = keep("%.*s", (int)strcspn(result.output.data, "\n"), result.output.data);
  bool good = !result.code && strncmp(version, "22.", 3) == 0;
  if (good)
    report(LEVEL_OK, "compiler.clang", NULL, "clang %s: %s", version, tools->clang);
  else
    report(how_bad, "compiler.clang", fix, "%s %s", tools->clang,
           result.code ? describe_outcome(&result) : keep("has version %s, not 22", version));
  return good;
}

static bool needs_ptx(const seen_device *device) {
  return (device->formats & (WHR_FORMAT_SPIRV | WHR_FORMAT_PTX)) == WHR_FORMAT_PTX;
}

static void check_ptx(const toolchain *tools, bool needed) {
  const struct {
    const char *path, *check, *name, *variable, *package, *use;
  } files[] = {{tools->libdevice, "compiler.libdevice", "CUDA's libdevice", "WHERRY_LIBDEVICE",
                "the CUDA toolkit", "math in PTX"},
               {tools->libclc, "compiler.libclc", "libclc", "WHERRY_LIBCLC", "libclc-22",
                "OpenCL C as PTX"}};
  for (size_t i = 0; i < WHR_COUNT(files); i++)
    if (*files[i].path)
      report(LEVEL_OK, files[i].check, NULL, "%s: %s", files[i].name, files[i].path);
    else
      report(variable(files[i].variable) ? LEVEL_PROBLEM
             : needed                    ? LEVEL_WARNING
                                         : LEVEL_NOTE,
             files[i].check,
             keep("For NVIDIA's GPUs, install %s, or set %s to the file.", files[i].package,
                  files[i].variable),
             "%s was not found, so there is no %s", files[i].name, files[i].use);
}

static const char *advice_for(const char *log) {
  if (strstr(log, "file not found") || strstr(log, "-lstdc++") || strstr(log, "crt1.o"))
    return "Install g++. Clang uses the newest GCC in /usr/lib/gcc, so that one needs its "
           "libstdc++-N-dev too.";
  if (strstr(log, "invalid linker") || strstr(log, "posix_spawn") || strstr(log, "\"ld\""))
    return "Install a linker (binutils).";
  return "Compile a small file with 'wherry-c++ -v' to see which step fails.";
}

static bool build(const toolchain *tools, const char *program, const char *text,
                  const char *option) {
  const char *source = keep("%s.cpp", program);
  if (whr_file_write(source, text, strlen(text)) != WHR_OK) {
    report(LEVEL_PROBLEM, "compiler.temporary", "Set TMPDIR to a folder with room.", "%s",
           whr_error_message());
    return false;
  }
  outcome result =
      run_program((const char *[]){tools->driver, source, "-o", program, option, NULL}, NULL);
  unlink(source);
  if (result.code)
    report(LEVEL_PROBLEM, "compiler.build", advice_for(result.output.data), "wherry-c++ %s",
           describe_outcome(&result));
  return !result.code;
}

static void run_sycl(const char *program, const survey *found) {
  for (const seen_device *each = found->devices; each < found->devices + found->device_count;
       each++) {
    if (!each->works || !(each->formats & (WHR_FORMAT_SPIRV | WHR_FORMAT_PTX))) continue;
    outcome result = run_program((const char *[]){program, NULL},
                                 keep("WHERRY_DEVICE_SELECTOR=%s", each->selector));
    if (!result.code)
      report(LEVEL_OK, "compiler.sycl", NULL, "a SYCL program ran on %s", each->selector);
    else
      report(LEVEL_PROBLEM, "compiler.sycl",
             "The device works from C. See what is said above of its driver, and run a program "
             "with WHERRY_LOG=info.",
             "on %s a SYCL program %s", each->selector, describe_outcome(&result));
  }
}

static void try_building(const toolchain *tools, const survey *found, bool whole, bool with_ptx) {
  const char *parent = variable("TMPDIR") ? variable("TMPDIR") : P_tmpdir;
  char *folder = keep("%s/wherry-XXXXXX", parent);
  if (!mkdtemp(folder)) {
    report(LEVEL_PROBLEM, "compiler.temporary", "Set TMPDIR to a folder that you may write to.",
           "cannot make a temporary folder in '%s': %m", parent);
    return;
  }
  const char *program = keep("%s/trial", folder);
  if (build(tools, program, whole ? sycl_program : host_program,
            with_ptx ? "-fsycl-targets=spir64,nvptx64-nvidia-cuda" : NULL)) {
    report(LEVEL_OK, "compiler.build", NULL, "%s compiles and links %s", tools->driver,
           whole ? "SYCL" : "C++ (--sycl tries a SYCL program)");
    setenv("WHERRY_DISK_CACHE", "0", 1);
    if (whole) run_sycl(program, found);
  }
  unlink(program);
  rmdir(folder);
}

void check_compiler(const survey *found, bool whole) {
  toolchain tools = {.driver = find_driver()};
  if (tools.driver) check_path(tools.driver);
  if (!tools.driver || !describe(&tools) || !check_clang(&tools)) {
    if (whole) report(LEVEL_PROBLEM, "compiler.sycl", "See above.", "SYCL cannot be compiled");
    return;
  }
  bool with_ptx = false;
  for (size_t i = 0; i < found->device_count; i++) with_ptx |= needs_ptx(&found->devices[i]);
  check_ptx(&tools, with_ptx);
  try_building(&tools, found, whole, with_ptx);
}
