#include "compiler/options.h"

#include "image/text.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static const char with_value[] =
    "-o -x -[ABDFILTUelu] -z -M[FTQJ] -X* -include -include-pch -imacros -isystem -isystem-after "
    "-iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -isysroot "
    "-cxx-isystem -ivfsoverlay -target -mllvm -rpath -resource-dir -serialize-diagnostics "
    "--serialize-diagnostics --sysroot --param --config --output --std --include -fp-model";

/// The first row that matches decides. Anything else is for every step.
static const struct {
  unsigned steps;
  const char *patterns;
} routes[] = {
    // Other SYCL compilers need these. Here they are the default, or tune what is not here.
    {0, "-fsycl -fsycl-unnamed-lambda -fno-sycl-unnamed-lambda -Xsycl-target-* -Xs -lsycl "
        "-sycl-std=2020 -sycl-std=2017 -sycl-std=121 -sycl-std=1.2.1 --gcc-toolchain= "
        "-f*sycl-id-queries-fit-in-int -f*sycl-early-optimizations -f*sycl-dead-args-optimization "
        "-f*sycl-rdc -f*sycl-instrument-device-code -fsycl-max-parallel-link-jobs=* "
        "-fsycl-device-lib=* -fno-sycl-device-lib=* "
        "-f*link-huge-device-code -fsycl-optimize-non-user-code -fpreview-breaking-changes "
        "-ftarget-register-alloc-mode=* -ftarget-compile-fast --offload-compress* -ipo -qopt-* "
        "-Rno-debug-disables-optimization "
        "-f*sycl-libspirv -save-temps -save-temps=* --save-temps"},
    {FOR_LINK, "-l* -L* -Wl,* -Xlinker -z -T* -u -e -rpath -shared -static -static-* -rdynamic "
               "-pie -no-pie -r -s -fuse-ld=* --ld-path=* -nostdlib -nostdlib++ -nodefaultlibs "
               "-nostartfiles"},
    {FOR_HOST | FOR_OTHER, "-MJ* *-serialize-diagnostics -H -Wp,-M*"},
    {FOR_HOST, "-include-pch"},
    {FOR_HOST | FOR_DEVICE | FOR_OTHER, "-D* -U* -I* -include -imacros -M[DPGTQ]* -MMD"},
    {FOR_HOST | FOR_DEVICE, "-std=*++* --std=*++* -nostdinc++"},
    {FOR_ALL & ~FOR_OBJECT, "-std=* --std=*"},
    {FOR_ALL & ~FOR_OTHER, "-stdlib=*"},
    {FOR_ALL & ~(FOR_HOST | FOR_DEVICE), "-ftime-trace* -ftime-report* -fstack-usage -Wa,*"},
    {FOR_ALL, "--gcc-* -gcc-* -Wp,*"},
    {FOR_ALL & ~FOR_DEVICE, "-W* -w -pedantic* --pedantic*"},
    // What instruments, hardens or tunes the host's code.
    {FOR_ALL & ~FOR_DEVICE,
     "-O* -g* -p -pg -v -R* -mllvm -coverage --coverage -f*sanitize* -f*profile* -f*coverage* "
     "-f*lto* -f*stack-* -fcf-protection* -f*instrument* -fxray* -ftrapv* -fpatchable-* "
     "-fzero-call-* -ftrivial-auto-* -f*whole-program-* -f*optimization-record* -f*split-* "
     "-fopenmp* -f*-inline -fno-inline-* -fno-builtin* -ffreestanding -fmath-errno -frounding-math "
     "-ftrapping-math -ffp-exception-* -ffp-model=strict -fveclib=* -fpass-plugin=* -fembed-* "
     "-mcmodel=* -mtls-* -mfpmath=* -mbranch-protection=* -moutline* -mno-outline* -mfentry "
     "-m*omit-leaf-* -mtune=* -mprefer-vector-* -fvisibility*"},
};

static unsigned route(const char *option) {
  for (size_t i = 0; i < COUNT(routes); i++)
    if (matches(option, routes[i].patterns)) return routes[i].steps;
  return FOR_ALL;
}

static const char *in_clang_spelling(const char *option) {
  static const struct {
    const char *intel, *clang;
  } spellings[] = {
      {"-fp-model=precise -fp-model=consistent -fp-model=source", "-ffp-model=precise"},
      {"-fp-model=strict", "-ffp-model=strict"},
      {"-fp-model=fast -fp-model=fast=[12]", "-ffp-model=fast"},
      {"-xHost -xHOST -xhost", "-march=native"},
      {"-xCORE-AVX2", "-march=core-avx2"},
      {"-xCORE-AVX512", "-march=skylake-avx512"},
      {"-qopenmp -fiopenmp", "-fopenmp"},
      {"-qopenmp-simd -fiopenmp-simd", "-fopenmp-simd"},
  };
  for (size_t i = 0; i < COUNT(spellings); i++)
    if (matches(option, spellings[i].intel)) return spellings[i].clang;
  return option;
}

static argument *add(options *parsed, const char *text, unsigned steps) {
  argument *added = allocate(1, sizeof *added);
  *added = (argument){.text = text, .steps = steps};
  list_add(&parsed->arguments, added);
  return added;
}

static const char *language_of(const char *path) {
  if (matches(path, "*.cpp *.cc *.cxx *.c++ *.cp *.C *.CPP *.CC *.CXX *.sycl")) return "c++";
  if (matches(path, "*.h *.hpp *.hh *.hxx *.H")) return "c++-header";
  if (ends_with(path, ".ii")) return "c++-cpp-output";
  if (ends_with(path, ".c")) return "c";
  if (ends_with(path, ".i")) return "cpp-output";
  if (ends_with(path, ".s")) return "assembler";
  if (matches(path, "*.S *.sx")) return "assembler-with-cpp";
  return matches(path, "*.ll *.bc") ? "ir" : NULL;
}

static void add_input(options *parsed, const char *path, const char *language) {
  argument *input = add(parsed, path, FOR_LINK);
  input->language = language ? language : language_of(path);
  if (input->language)
    list_add(&parsed->sources, input);
  else
    parsed->link_input_count++;
}

static split parse_split(const char *mode) {
  if (equal(mode, "auto")) return SPLIT_AUTO;
  if (equal(mode, "per_kernel")) return SPLIT_PER_KERNEL;
  // Objects are never merged, so one source is the most that a module can hold.
  if (matches(mode, "per_source off")) return SPLIT_PER_SOURCE;
  fail("-fsycl-device-code-split: '%s' is not per_kernel, per_source, off or auto", mode);
}

static bool take_goal(options *parsed, const char *option) {
  static const char *const spellings[] = {"", "-c", "-S", "-fsyntax-only", "-E -M -MM"};
  for (goal g = GOAL_OBJECT; g <= GOAL_PREPROCESS; g++) {
    if (!matches(option, spellings[g])) continue;
    if (option[1] == 'M') add(parsed, option, FOR_HOST | FOR_DEVICE | FOR_OTHER);
    if (g > parsed->goal) {
      parsed->goal = g;
      parsed->goal_option = g == GOAL_PREPROCESS ? "-E" : option;
    }
    return true;
  }
  return false;
}

// True if the option needs no passing on.
static bool take_own(options *parsed, const char *option, const char *value) {
  const char *setting = strchr(option, '=');
  if (matches(option, "--output --output=*"))
    parsed->output = setting ? setting + 1 : value;
  else if (starts_with(option, "-o"))
    parsed->output = value ? value : option + 2;
  else if (starts_with(option, "-MF"))
    parsed->dependency_file = value ? value : option + 3;
  else if (matches(option, "-fsycl-device-code-split -fsycl-device-code-split=*"))
    parsed->split = setting ? parse_split(setting + 1) : SPLIT_AUTO;
  else if (equal(option, "-fsycl-device-only"))
    parsed->device_only = true;
  else if (equal(option, "-emit-llvm"))
    parsed->emit_llvm = true;
  else if (equal(option, "-###"))
    parsed->dry_run = true;
  else
    return take_target_option(&parsed->targets, option, value) || take_goal(parsed, option);
  return true;
}

static void note(options *parsed, const char *option) {
  if (matches(option, "*-std=*++*"))
    parsed->before_cxx17 = matches(option, "*++9? *++0? *++1[14y]");
  parsed->write_dependencies |= matches(option, "-MD -MMD");
  parsed->has_dependency_target |= matches(option, "-M[TQ]*");
  parsed->coverage_notes |= matches(option, "--coverage -coverage -ftest-coverage");
  parsed->coverage_data |= matches(option, "--coverage -coverage -fprofile-arcs");
  if (matches(option, "-f*sycl-id-queries-fit-in-int"))
    parsed->ids_may_wrap = starts_with(option, "-fno-");
  parsed->verbose |= equal(option, "-v");
  parsed->help |= matches(option, "--help -help");
  parsed->version |= equal(option, "--version");
  parsed->query |= matches(option, "--version -dumpversion -dumpmachine -print-* --print-*");
}

options parse_options(const list *words) {
  options parsed = {0};
  const char *language = NULL;
  for (size_t i = 0; i < words->count; i++) {
    const char *word = words->items[i], *value = NULL;
    if (word[0] != '-' || !word[1]) {
      if (*word) add_input(&parsed, word, language);
      continue;
    }
    if (matches(word, with_value)) {
      value = words->items[++i];
      if (!value) fail("'%s' needs a value after it", word);
    }
    if (matches(word, "--std -fp-model")) {
      word = format("%s=%s", word + (word[1] == '-'), value);
      value = NULL;
    }
    word = in_clang_spelling(word);
    if (starts_with(word, "-x")) {
      language = value ? value : word + 2;
      if (equal(language, "none")) language = NULL;
      continue;
    }
    if (take_own(&parsed, word, value)) continue;
    note(&parsed, word);
    unsigned steps = route(word);
    if (steps && matches(word, "-fsycl* -fno-sycl* -sycl-std=*"))
      fail("'%s' is not supported", word);
    // CMake passes a precompiled header so. It was made for the host.
    if (value && equal(word, "-Xclang") && equal(value, "-include-pch") && i + 2 < words->count) {
      word = value;
      value = words->items[i += 2];
      steps = FOR_HOST;
    }
    add(&parsed, word, steps);
    if (value) add(&parsed, value, steps);
  }
  return parsed;
}

void add_arguments(list *command, const options *given, unsigned step) {
  LIST_EACH (const argument *, each, &given->arguments) {
    if ((each->steps & step) && !each->language) list_add(command, each->text);
  }
}

// Takes a word off the front of a response file, with GCC's quoting. NULL at the end.
static char *take_word(char **text) {
  char *from = *text;
  while (isspace((unsigned char)*from)) from++;
  if (!*from) return NULL;
  char *word = from, *to = from, quote = 0;
  for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
    if (*from == '\\' && from[1])
      *to++ = *++from;
    else if (quote ? *from == quote : *from == '"' || *from == '\'')
      quote = (char)(quote ? 0 : *from);
    else
      *to++ = *from;
  }
  *text = *from ? from + 1 : from;
  *to = 0;
  return word;
}

static void expand(list *words, const char *word, int depth) {
  enum { MAX_DEPTH = 32 };
  if (word[0] != '@' || access(word + 1, F_OK) != 0) {
    list_add(words, word);
    return;
  }
  if (depth == MAX_DEPTH) fail("the response file '%s' includes itself", word + 1);
  size_t size;
  char *text = read_file(word + 1, &size);
  if (whr_text_is_wide(text, size))
    fail("the response file '%s' is UTF-16 or UTF-32: save it as UTF-8", word + 1);
  whr_text_tidy(text);
  for (const char *inner; (inner = take_word(&text));) expand(words, inner, depth + 1);
}

void expand_word(list *words, const char *word) { expand(words, word, 0); }
