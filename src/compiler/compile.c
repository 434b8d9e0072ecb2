// clang parses a source twice, side by side, and stops at IR. The device's becomes a fat binary,
// which goes into the host's, and clang takes that on to an object.
#include "compiler/compile.h"

#include "compiler/attributes.h"
#include "compiler/constants.h"
#include "compiler/device.h"
#include "compiler/embed.h"
#include "compiler/externals.h"
#include "compiler/precompiled.h"
#include "compiler/process.h"
#include "compiler/toolchain.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct job {
  const options *given;
  const char *language, *path, *output;
  const char *name;            ///< for messages and the image, so without a folder
  const char *dependency_file; ///< NULL if none is wanted
  pid_t device_pass;           ///< 0 until it has started
  bool has_attributes;         ///< is known or guessed to have kernel attributes
  bool has_no_host;            ///< so the device's pass gives the warnings
  const char *device_ir, *device_log, *device_dependencies;
} job;

static void show(const job *work, const list *command) {
  if (!work->given->verbose) return;
  LIST_EACH (const char *, word, command) (void)fprintf(stderr, " %s", word);
  (void)fputc('\n', stderr);
}

static int run_step(const job *work, const list *command) {
  show(work, command);
  return run(command);
}

static pid_t start_pass(const job *work, unsigned step, const list *command, const char *log) {
  show(work, command);
  if (!equal(work->language, "c++") || work->given->before_cxx17 || work->has_no_host)
    return start_program(command, log);
  const char *title = format("%s, %s", work->name, step == FOR_HOST ? "host" : "device");
  return start_parse(&(parse){.command = command,
                              .log = log,
                              .has_traps = !work->has_attributes,
                              .title = work->given->verbose ? title : NULL});
}

// What clang would call the output, had it no steps between.
static const char *final_name(const job *work) {
  if (work->given->goal != GOAL_LINK) return work->output;
  return work->given->output ? work->given->output : with_extension(work->name, ".o");
}

// When linking, this begins the names of files that would lie beside the object.
static const char *link_prefix(const job *work) {
  return format("%s-", work->given->output ? work->given->output : "a");
}

// clang would name gcov's files after the temporary IR.
static void name_coverage_files(list *command, const job *work) {
  const char *stem =
      work->given->goal == GOAL_LINK ? format("%s%s", link_prefix(work), work->name) : work->output;
  const char *here = get_current_dir_name();
  if (*stem != '/' && here) stem = format("%s/%s", here, stem);
  if (work->given->coverage_notes)
    list_add_each(command, "-Xclang",
                  format("-coverage-notes-file=%s", with_extension(stem, ".gcno")));
  if (work->given->coverage_data)
    list_add_each(command, "-Xclang",
                  format("-coverage-data-file=%s", with_extension(stem, ".gcda")));
}

static list front_end(const job *work, unsigned step, const char *dependency_file) {
  list command = clang_command(work->given, step);
  if (dependency_file) list_add_each(&command, "-MF", dependency_file);
  if (work->given->write_dependencies && !work->given->has_dependency_target &&
      work->given->goal <= GOAL_ASSEMBLY)
    list_add_each(&command, "-MQ", final_name(work));
  if (step == FOR_DEVICE) {
    // The host's pass gives the warnings, but for these when it has to excuse attributes.
    if (!work->has_no_host)
      list_add_each(&command, "-Wno-everything", "-Wunknown-attributes", "-fno-color-diagnostics");
    list_add_each(&command, "-O2", "-fno-math-errno", "-fcomplex-arithmetic=improved",
                  "-U_GLIBCXX_ASSERTIONS", "-D_GLIBCXX_NO_ASSERTIONS", "-U_FORTIFY_SOURCE");
  }
  list_add_each(&command, "-x", work->language, work->path);
  return command;
}

static void add_goal(list *command, const job *work) {
  list_add(command, work->given->goal_option ? work->given->goal_option : "-c");
  if (work->given->emit_llvm) list_add(command, "-emit-llvm");
  if (work->output) list_add_each(command, "-o", work->output);
}

static void stop_at_ir(list *command, const char *form, const char *path) {
  list_add_each(command, form, "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", path);
}

static list device_front_end(const job *work, const char *dependency_file, const char *ir) {
  list command = front_end(work, FOR_DEVICE, dependency_file);
  // clang mixes up address spaces in places, and then its own bitcode cannot be read. Text can.
  stop_at_ir(&command, "-S", ir);
  return command;
}

// A kernel that uses a static constant of a host function brings all that function's code along.
// clang may then list constructors, with wrong address spaces. A device runs none.
static LLVMModuleRef read_device_ir(const char *path) {
  size_t size;
  char *text = read_file(path, &size), *line = strstr(text, "\n@llvm.global_ctors = ");
  if (line) {
    line[1] = ';';
    write_file(path, text, size);
  }
  return ir_read(path);
}

// clang's driver takes preprocessed input to be the host's, so it must pass for plain source.
static list without_preprocessing(const list *command) {
  list kept = {0};
  for (size_t i = 0; i < command->count; i++) {
    bool wrapped = equal(command->items[i], "-Xclang") && i + 1 < command->count;
    const char *word = command->items[i + wrapped];
    if (matches(word, "-D -include --include -include-pch -imacros --imacros"))
      i += wrapped ? 3 : 1;
    else if (matches(word, "-D* -include* --include=* -imacros* -Wp,-D*"))
      i += wrapped;
    else
      list_add(&kept, command->items[i]);
  }
  list_add(&kept, "-undef");
  return kept;
}

// Only the preprocessor can tell where an attribute from a macro ends up.
static int compile_respelled(const job *work, const char *text) {
  list command = front_end(work, FOR_DEVICE, work->device_dependencies);
  list_add_each(&command, "-E", "-o", text);
  if (run_step(work, &command) != 0) return 1;
  const char *respelled = respell_attributes(read_file(text, NULL));
  write_file(text, respelled, strlen(respelled));
  job rest = *work;
  rest.path = text;
  command = device_front_end(&rest, temporary("unused.d"), work->device_ir);
  command = without_preprocessing(&command);
  return run_step(work, &command);
}

static void start_device_pass(job *work) {
  work->device_ir = temporary("device.ll");
  work->device_log = temporary("device.log");
  if (work->dependency_file) work->device_dependencies = temporary("device.d");
  if (work->has_attributes) {
    const char *text = temporary("device.ii");
    work->device_pass = start_child(work->device_log);
    if (!work->device_pass) finish(compile_respelled(work, text));
    return;
  }
  list command = device_front_end(work, work->device_dependencies, work->device_ir);
  add_attribute_traps(&command);
  work->device_pass = start_pass(work, FOR_DEVICE, &command, work->device_log);
}

// Its messages are held back in `log`, since it starts anew if it meets a kernel attribute.
static pid_t start_host_pass(const job *work, const list *plain, const char *log) {
  list command = {0};
  const char *terminal = getenv("TERM"), *no_color = getenv("NO_COLOR");
  list_add(&command, plain->items[0]);
  if (isatty(STDERR_FILENO) && terminal && !equal(terminal, "dumb") && !(no_color && *no_color))
    list_add(&command, "-fcolor-diagnostics");
  list_add_until_null(&command, (const char *const *)plain->items + 1);
  if (work->has_attributes)
    excuse_attributes(&command);
  else
    add_attribute_traps(&command);
  return start_pass(work, FOR_HOST, &command, log);
}

static int finish_host_pass(job *work, const list *command, pid_t pass, const char *log) {
  int status = wait_for(pass);
  if (status && !work->has_attributes && fell_into_attribute_trap(read_file(log, NULL))) {
    work->has_attributes = true;
    log = temporary("host.log");
    pass = start_host_pass(work, command, log);
    if (work->device_pass) {
      cancel(work->device_pass);
      start_device_pass(work);
    }
    status = wait_for(pass);
  }
  (void)fputs(read_file(log, NULL), stderr);
  return status;
}

static int compile_directly(job *work, unsigned step) {
  list command = front_end(work, step, work->dependency_file);
  add_goal(&command, work);
  if (step != FOR_HOST || work->given->goal != GOAL_SYNTAX || work->given->dry_run)
    return run_step(work, &command);
  const char *log = temporary("host.log");
  return finish_host_pass(work, &command, start_host_pass(work, &command, log), log);
}

// Some headers are included for the device alone.
static void add_device_dependencies(const job *work) {
  if (!work->dependency_file || !work->given->write_dependencies) return;
  const char *rule = read_file(work->device_dependencies, NULL);
  bool to_output = equal(work->dependency_file, "-");
  FILE *file = to_output ? stdout : fopen(work->dependency_file, "ae");
  if (!file || fputs(rule, file) < 0 || (to_output ? fflush(file) : fclose(file)) != 0)
    fail("cannot write '%s': %s", work->dependency_file, strerror(errno));
}

static bool warns_of_attributes(const options *given) {
  LIST_EACH (const argument *, each, &given->arguments) {
    if (matches(each->text, "-w -Wno-everything -Wno-attributes -Wno-unknown-attributes"))
      return false;
  }
  return true;
}

// They are compiled on demand, so that no other source has to parse them.
static void link_complex_functions(const job *work, LLVMModuleRef device) {
  list functions = ir_functions(device);
  bool needed = false;
  LIST_EACH (LLVMValueRef, each, &functions) {
    needed |= LLVMIsDeclaration(each) &&
              matches(ir_name(each), "cabs* carg* cproj* cexp* clog* csqrt* cpow* csin* ccos* "
                                     "ctan* casin* cacos* catan*");
  }
  if (!needed) return;
  static const char text[] = "#include <sycl/detail/hide_macros.hpp>\n"
                             "#include <sycl/detail/complex_library.hpp>\n";
  job library = *work;
  library.path = temporary("complex.cpp");
  write_file(library.path, text, strlen(text));
  const char *ir = temporary("complex.ll");
  list command = device_front_end(&library, temporary("unused.d"), ir);
  if (run_step(work, &command) != 0) fail("the SYCL headers are not those of this wherry-c++");
  ir_link_needed(device, ir_read(ir)); // a program's own function of such a name stays
}

static LLVMModuleRef finish_device_pass(job *work) {
  if (equal(work->language, "c++-cpp-output"))
    fail("%s was preprocessed for the host alone: its kernels need the source", work->name);
  if (!work->device_pass) start_device_pass(work);
  int status = wait_for(work->device_pass);
  const char *log = read_file(work->device_log, NULL);
  if (status && !work->has_attributes && fell_into_attribute_trap(log)) {
    work->has_attributes = true;
    work->device_pass = 0;
    return finish_device_pass(work);
  }
  if (status || work->has_no_host || (work->has_attributes && warns_of_attributes(work->given)))
    (void)fputs(log, stderr);
  if (status) fail("%s cannot be compiled for the device", work->name);
  add_device_dependencies(work);
  LLVMModuleRef device = read_device_ir(work->device_ir);
  link_complex_functions(work, device);
  return device;
}

LLVMModuleRef compile_device_pass(const list *arguments, const char *path, const char *name) {
  options given = {0};
  LIST_EACH (const char *, word, arguments) {
    argument *each = allocate(1, sizeof *each);
    *each = (argument){.text = word, .steps = FOR_DEVICE};
    list_add(&given.arguments, each);
  }
  job work = {.given = &given, .language = "c++", .path = path, .name = name, .has_no_host = true};
  work.has_attributes = spells_attributes(read_file(path, NULL));
  return finish_device_pass(&work);
}

static int compile_for_device_alone(job *work) {
  LLVMModuleRef device = finish_device_pass(work);
  list kernels = take_kernels(device, false);
  kernels = with_exports(device, &kernels);
  if (!kernels.count) fail("%s has no kernels, and exports no function", work->name);
  if (work->given->goal == GOAL_ASSEMBLY) {
    const char *text = show_device_code(device, &kernels, work->name, work->given);
    write_file(equal(work->output, "-") ? "/dev/stdout" : work->output, text, strlen(text));
    return 0;
  }
  bytes fatbin = build_fatbin(device, &kernels, work->name, work->given);
  write_file(work->output, fatbin.data, fatbin.size);
  return 0;
}

static bool mentions(const char *path, const char *word) {
  return access(path, R_OK) == 0 && strcasestr(read_file(path, NULL), word);
}

static bool needs_capture_names(const job *work, const list *kernels) {
  static const char macro[] = "__SYCL_DEVICE_ONLY__";
  const char *previous = work->path;
  LIST_EACH (const kernel *, each, kernels) {
    if (each->may_hold_this) return true;
    const char *file = file_of_lambda(each);
    if (!file || equal(file, previous)) continue;
    if (mentions(file, macro)) return true;
    previous = file;
  }
  return mentions(work->path, macro);
}

// Two captures of one type can change places unseen. Learning their names takes both passes again.
static void compare_captures(const job *work) {
  const unsigned steps[] = {FOR_HOST, FOR_DEVICE};
  const char *paths[] = {temporary("host.ll"), temporary("device.ll")}, *log = temporary("log");
  pid_t passes[COUNT(steps)];
  for (size_t i = 0; i < COUNT(steps); i++) {
    list command = front_end(work, steps[i], temporary("unused.d"));
    list_add_each(&command, "-w", "-g2", "-fstandalone-debug");
    stop_at_ir(&command, "-S", paths[i]);
    passes[i] = start_pass(work, steps[i], &command, log);
  }
  // This is an extra: a source that clang cannot describe to a debugger is still a good one.
  int host_status = wait_for(passes[0]);
  if (wait_for(passes[1]) != 0 || host_status != 0) return;
  list kernels = take_kernels(ir_read(paths[0]), true);
  pair_kernels(&kernels, read_device_ir(paths[1]), true, work->name);
}

// A function that only the device has leaves no trace in the host's IR.
static bool may_export(const job *work, LLVMModuleRef host) {
  return has_exports(host) ||
         (equal(work->language, "c++") && mentions(work->path, "SYCL_EXTERNAL") &&
          mentions(work->path, "__SYCL_DEVICE_ONLY__"));
}

// Says whether there is any.
static bool add_device_code(job *work, LLVMModuleRef host) {
  list kernels = take_kernels(host, false);
  if (!kernels.count && !may_export(work, host)) {
    if (work->device_pass) cancel(work->device_pass);
    return false;
  }
  check_kernel_names(&kernels, work->name);
  LLVMModuleRef device = finish_device_pass(work);
  pair_kernels(&kernels, device, false, work->name);
  if (kernels.count && needs_capture_names(work, &kernels)) compare_captures(work);
  list all = with_exports(device, &kernels);
  if (!all.count) return false;
  bytes fatbin = build_fatbin(device, &all, work->name, work->given);
  answer_host(host, device);
  tie_objects(host, device);
  list wanted = list_targets(&work->given->targets);
  embed_fatbin(host, fatbin, &kernels, all.count > kernels.count, &wanted, work->name);
  return true;
}

static int compile_for_both(job *work) {
  const char *host_ir = temporary(with_extension(work->name, ".bc"));
  list command = front_end(work, FOR_HOST, work->dependency_file);
  stop_at_ir(&command, "-c", host_ir);
  name_coverage_files(&command, work);
  const char *log = temporary("host.log");
  // This only saves a false start.
  work->has_attributes =
      access(work->path, R_OK) == 0 && spells_attributes(read_file(work->path, NULL));
  pid_t host_pass = start_host_pass(work, &command, log);
  // A guess, which only decides whether the device's pass starts early.
  if (processor_count() > 1 && equal(work->language, "c++") && mentions(work->path, "sycl"))
    start_device_pass(work);
  if (finish_host_pass(work, &command, host_pass, log) != 0) return 1;

  LLVMModuleRef host = ir_read(host_ir);
  scope_constants(host);
  if (add_device_code(work, host) || embed_empty_unit(host, work->name)) ir_write(host, host_ir);

  command = clang_command(work->given, FOR_OBJECT);
  if (work->given->goal == GOAL_LINK) list_add_each(&command, "-dumpdir", link_prefix(work));
  list_add_each(&command, "-x", "ir", host_ir);
  add_goal(&command, work);
  return run_step(work, &command);
}

// A pipe can be read only once.
static const char *keep_for_both(const char *path) {
  struct stat status;
  if (equal(path, "-"))
    path = "/dev/stdin";
  else if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
    return path;
  size_t size;
  const char *text = read_file(path, &size), *copy = temporary("input");
  write_file(copy, text, size);
  return copy;
}

int compile(const options *given, const argument *source, const char *output) {
  job work = {.given = given,
              .language = source->language,
              .path = source->text,
              .output = output,
              .name = file_name(source->text),
              .dependency_file = given->dependency_file};
  bool makes_code = given->goal <= GOAL_ASSEMBLY;
  if (given->write_dependencies && !work.dependency_file && makes_code)
    work.dependency_file = with_extension(final_name(&work), ".d");

  if (!starts_with(work.language, "c++")) return compile_directly(&work, FOR_OTHER);
  if (given->goal == GOAL_SYNTAX) work.path = keep_for_both(work.path);
  if (!makes_code || given->before_cxx17 || given->dry_run || ends_with(work.language, "-header"))
    return compile_directly(&work, given->device_only ? FOR_DEVICE : FOR_HOST);
  work.path = keep_for_both(work.path);
  return given->device_only ? compile_for_device_alone(&work) : compile_for_both(&work);
}
