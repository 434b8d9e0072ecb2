// The command line, sorted by the step that each part is for.
#ifndef WHR_COMPILER_OPTIONS_H
#define WHR_COMPILER_OPTIONS_H

#include "compiler/targets.h"

/// The steps that get an argument.
enum {
  FOR_HOST = 1,   ///< C++ to the host's IR
  FOR_DEVICE = 2, ///< C++ to the device's IR
  FOR_OBJECT = 4, ///< the host's IR to an object
  FOR_OTHER = 8,  ///< C and assembly
  FOR_LINK = 16,
  FOR_ALL = 31
};

/// In rising order of precedence.
typedef enum goal { GOAL_LINK, GOAL_OBJECT, GOAL_ASSEMBLY, GOAL_SYNTAX, GOAL_PREPROCESS } goal;

typedef enum split { SPLIT_AUTO, SPLIT_PER_KERNEL, SPLIT_PER_SOURCE } split;

typedef struct argument {
  const char *text;
  unsigned steps;
  const char *language; ///< set for a source, as -x names it
} argument;

typedef struct options {
  list arguments; ///< of `argument`; without -x, -o, the goal and our own options
  list sources;   ///< those that have a language
  size_t link_input_count;
  goal goal;
  const char *goal_option; ///< NULL when linking
  const char *output;
  split split;
  target_choice targets;
  bool before_cxx17, emit_llvm, device_only, verbose, dry_run, help, version;
  bool query;        ///< asks clang something, and builds nothing
  bool ids_may_wrap; ///< when they are narrowed to 32 bits for an index
  bool coverage_notes, coverage_data;
  bool write_dependencies, has_dependency_target;
  const char *dependency_file;
} options;

/// `words` is the command line without the program, and with response files expanded.
options parse_options(const list *words);

/// Adds the arguments for `step`, and no source.
void add_arguments(list *command, const options *given, unsigned step);

/// Adds `word` or, for @FILE, the words in that file.
void expand_word(list *words, const char *word);

#endif
