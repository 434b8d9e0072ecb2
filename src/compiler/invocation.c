#include "compiler/invocation.h"

#include "compiler/process.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/// The first row that matches decides.
static const struct {
  option_role role;
  bool has_value;
  const char *patterns;
} roles[] = {
    {ROLE_MACRO, true, "-D -U"},
    {ROLE_FOLDER, true, "-I -iquote -isystem -cxx-isystem -idirafter"},
    {ROLE_OWN_FOLDER, true, "-internal-isystem -internal-externc-isystem"},
    {ROLE_LANGUAGE, true, "-mllvm -isysroot -*target-feature"},
    {ROLE_OUTPUT, true,
     "-o -x -MT -dependency-file -main-file-name -split-dwarf-file -split-dwarf-output -dumpdir "
     "-ferror-limit -c-isystem -objc*-isystem"},
    // System headers give no warnings, and debug information is made after parsing.
    {ROLE_OUTPUT, false,
     "-emit-llvm* -fsyntax-only -W* -w -pedantic* -R* -v -MP -sys-header-deps -fcolor-diagnostics "
     "-f*-compilation-dir=* -coverage-*-file=* -debug-info-kind=* -dwarf-version=* "
     "-gkey-instructions"},
};

/// These bring in more text, find it in other ways, or show what was parsed or how clang was run.
/// The last asks for an object that depends on no cache, and a precompiled header shortens -g's
/// output.
static const char obstacles[] =
    "@* -[DUI]?* -i* -F* -H --i* --def* --undef* --*system-header* -*vfsoverlay* -remap-file "
    "-fmodule* -fcxx-modules -ftrigraphs -load -*plugin* -Wsystem-headers -show-includes "
    "-header-include-* -dependency-dot -serialize-diagnostic-file -ast-* -fdump-* -verify* "
    "-femit-all-decls -fcoverage-mapping -debug-info-macro -debug-info-kind=unused-types "
    "-dwarf-debug-flags -record-command-line -source-date-epoch";

char *take_quoted(const char **at) {
  const char *from = *at + 1, *end = from;
  while (*end && *end != '"' && *end != '\n') end += *end == '\\' && end[1] ? 2 : 1;
  char *text = allocate((size_t)(end - from), 1), *to = text;
  while (from < end) {
    if (*from != '\\' || from + 1 == end) {
      *to++ = *from++;
    } else if (strspn(from + 1, "01234567") >= 3) {
      *to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
      from += 4;
    } else {
      *to++ = (char)(from[1] == 't' ? '\t' : from[1] == 'n' ? '\n' : from[1]);
      from += 2;
    }
  }
  *at = end + (*end == '"');
  return text;
}

const char *macro_name(const front_option *option) {
  return format("%.*s", (int)strcspn(option->value, "=( \t"), option->value);
}

// A survey would find these out. Presuming them only saves a second one.
static bool surely_shapes_headers(const front_option *option) {
  if (!option->value) return option->role != ROLE_OUTPUT;
  if (option->role == ROLE_MACRO) return matches(macro_name(option), "_* NDEBUG WHR_SYCL_*");
  if (option->role == ROLE_FOLDER)
    return access(format("%s/" SYCL_HEADER, option->value), F_OK) == 0;
  return option->role != ROLE_OUTPUT;
}

// clang also takes a folder below the system's root, and a file that maps names to others.
static bool is_plain_folder(const char *path) {
  struct stat status;
  return *path != '=' && *path != '$' && (stat(path, &status) != 0 || S_ISDIR(status.st_mode));
}

static void sort_options(invocation *result, const list *words) {
  for (size_t i = 2; i + 1 < words->count; i++) {
    front_option *option = allocate(1, sizeof *option);
    option->name = words->items[i];
    size_t row = 0;
    while (row < COUNT(roles) && !matches(option->name, roles[row].patterns)) row++;
    if (row < COUNT(roles)) option->role = roles[row].role;
    if (row < COUNT(roles) && roles[row].has_value) option->value = words->items[++i];
    if (option->value ? is_folder(option) && !is_plain_folder(option->value)
                      : matches(option->name, obstacles))
      result->obstacle = format("the front end has the option '%s'", option->name);
    if (equal(option->name, "-dependency-file")) result->dependency_file = option->value;
    option->shapes_headers = surely_shapes_headers(option);
    list_add(&result->options, option);
  }
}

invocation invocation_of(const list *command) {
  invocation result = {.obstacle = "clang does not show one run of its front end"};
  list asking = {0}, words = {0};
  LIST_EACH (const char *, word, command) {
    if (matches(word, "-MJ* -gen-cdb-*"))
      return (invocation){.obstacle = "the command is being recorded"};
    list_add(&asking, word);
  }
  list_add(&asking, "-###");
  const char *log = temporary("invocation");
  if (wait_for(start_program(&asking, log)) != 0) return result;
  const char *text = read_file(log, NULL), *at = strstr(text, "\n \"");
  const char *version = strstr(text, "clang version");
  if (!at || !version) return result;
  for (at++; starts_with(at, " \"");) {
    at++;
    list_add(&words, take_quoted(&at));
  }
  if (!equal(at, "\n") || words.count < 3 || !equal(words.items[1], "-cc1")) return result;
  result = (invocation){.program = words.items[0],
                        .version = format("%.*s", (int)strcspn(version, "\n"), version),
                        .source = words.items[words.count - 1]};
  sort_options(&result, &words);
  return result;
}

list header_command(const invocation *of) {
  list command = {0};
  list_add_each(&command, of->program, "-cc1");
  LIST_EACH (const front_option *, each, &of->options) {
    if (each->shapes_headers) list_add_each(&command, each->name, each->value);
  }
  return command;
}
