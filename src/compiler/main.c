// wherry-c++: a C++ compiler driver that also compiles SYCL kernels.
#include "compiler/about.h"
#include "compiler/compile.h"
#include "compiler/process.h"
#include "compiler/toolchain.h"
#include "compiler/translate.h"

#include <stdio.h>
#include <sys/stat.h>

static int link_objects(const options *given) {
  options rest = *given;
  rest.arguments = (list){0};
  list command = clang_command(&rest, FOR_LINK);
  bool partial = false;
  LIST_EACH (const argument *, each, &given->arguments) {
    if (each->steps & FOR_LINK) list_add(&command, each->text);
    partial |= equal(each->text, "-r");
  }
  if (given->output) list_add_each(&command, "-o", given->output);
  if (!partial) {
    const char *folder = library_folder();
    list_add_each(&command, "-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder,
                  "-Wl,--push-state,--as-needed,-Bdynamic", "-lwherry", "-Wl,--pop-state");
  }
  return run(&command);
}

static const char *output_for(const options *given, const argument *source) {
  if (given->goal == GOAL_LINK) return temporary(with_extension(file_name(source->text), ".o"));
  if (given->output || given->goal > GOAL_ASSEMBLY) return given->output;
  if (ends_with(source->language, "-header")) return format("%s.pch", source->text);
  const char *extension = given->emit_llvm ? ".bc" : given->device_only ? ".fatbin" : ".o";
  if (given->goal == GOAL_ASSEMBLY)
    extension = given->emit_llvm || given->device_only ? ".ll" : ".s";
  return with_extension(file_name(source->text), extension);
}

static bool same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// As clang does, so that nobody links the object of an earlier source.
static void remove_stale(const char *output) {
  struct stat status;
  if (lstat(output, &status) == 0 && S_ISREG(status.st_mode)) (void)remove(output);
}

static int build(const options *given) {
  if (given->output && given->goal != GOAL_LINK && given->sources.count > 1)
    fail("-o cannot name the output of several sources");
  LIST_EACH (const argument *, source, &given->sources) {
    if (given->output && same_file(given->output, source->text))
      fail("'%s' is both a source and the output", source->text);
  }
  int status = 0;
  LIST_EACH (argument *, source, &given->sources) {
    const char *output = output_for(given, source);

    pid_t child = start_child(NULL);
    if (!child) finish(compile(given, source, output));
    int result = wait_for(child);
    if (result > 128) report("%s: the compiler crashed (signal %d)", source->text, result - 128);
    if (result) status = 1;
    if (result && output && !same_file(output, source->text)) remove_stale(output);
    source->text = output;
  }
  return status || given->goal != GOAL_LINK ? status : link_objects(given);
}

// CMake puts this before a target's own compiler, and add_sycl_to_target marks the SYCL sources.
static list launch(char **command) {
  list whole = {0}, words = {0}, kept = {0};
  list_add_until_null(&whole, (const char *const *)command);
  if (!whole.count) fail("--launch needs a command after it");
  LIST_EACH (const char *, word, &whole) expand_word(&words, word);
  bool marked = false, past_programs = false;
  LIST_EACH (const char *, word, &words) {
    marked |= equal(word, "-DWHERRY_SYCL_SOURCE");
    past_programs |= word[0] == '-';
    // The other compiler links, and could not read LLVM's IR.
    if (past_programs && !matches(word, "-flto* -f*fat-lto-objects")) list_add(&kept, word);
  }
  if (!marked) become(&whole);
  return kept;
}

int main(int argc, char **argv) {
  if (argc) run_device_command(argv + 1);
  list words = {0};
  if (argc > 1 && equal(argv[1], "--launch"))
    words = launch(argv + 2);
  else
    for (int i = 1; i < argc; i++) expand_word(&words, argv[i]);
  options given = parse_options(&words);
  answer_about(&given, &words);
  bool headers_only = given.sources.count && !given.link_input_count;
  LIST_EACH (const argument *, source, &given.sources)
    headers_only &= ends_with(source->language, "-header");
  if (given.goal == GOAL_LINK && (given.device_only || headers_only)) {
    given.goal = GOAL_OBJECT;
    given.goal_option = "-c";
  }

  supervise();
  if (given.query || (!given.sources.count && (!given.link_input_count || given.goal_option))) {
    list command = clang_command(&given, FOR_LINK);
    if (given.goal_option) list_add(&command, given.goal_option);
    if (given.output) list_add_each(&command, "-o", given.output);
    finish(run(&command));
  }
  finish(build(&given));
}
