// Whatever loads a driver runs in a process of its own, which may crash, hang or print.
#ifndef WHR_TOOLS_DOCTOR_CHILD_H
#define WHR_TOOLS_DOCTOR_CHILD_H

#include "image/translation.h"
#include "tools/doctor/report.h"

/// How long each child may take.
extern unsigned child_seconds;

/// Its texts last as long as the process.
typedef struct outcome {
  int code;          ///< that it exited with, or -1
  const char *fault; ///< if not NULL, how it ended before its work did: "crashed (...) while ..."
  bool hung;
  whr_fields output; ///< the start of its standard output and error
} outcome;

/// Runs `work`, which may report findings, and gives 0 to 63 as the exit code.
outcome run_child(int (*work)(const void *), const void *argument);

/// Runs a program, with one variable changed unless `setting` is NULL: "NAME=value" sets it, and
/// "NAME" unsets it. Any exit is the end of its work. A program that cannot start gives 127.
outcome run_program(const char *const *words, const char *setting);

/// The fault or the exit code, and below that a few lines of the output.
const char *describe_outcome(const outcome *of);

#endif
