// What the doctor has found. Findings are kept until the end, as some depend on later ones.
#ifndef WHR_TOOLS_DOCTOR_REPORT_H
#define WHR_TOOLS_DOCTOR_REPORT_H

#include "base/error.h"

#include <stdio.h>

typedef enum level {
  LEVEL_OK,
  LEVEL_NOTE,    ///< as expected here, and good to know
  LEVEL_WARNING, ///< some programs will fail or be slow
  LEVEL_PROBLEM  ///< something is broken, or a setting cannot be obeyed
} level;

typedef struct finding {
  level level;
  const char *check; ///< "group.what": for scripts, so never renamed
  const char *text;
  const char *fix; ///< "" if there is nothing to do
} finding;

/// Text that lasts as long as the process, which ends if there is no memory for it.
char *keep(const char *format, ...) WHR_PRINTF(1) __attribute__((returns_nonnull));

/// `fix` may be NULL.
void report(level how_bad, const char *check, const char *fix, const char *format, ...)
    WHR_PRINTF(4);

/// The findings so far, until the next is reported.
finding *findings(size_t *out_count);

/// In a child process: from now on findings go to `pipe`, as their four fields with a NUL after
/// each.
void report_to(int pipe);

/// Adds those that a child sent. Gives what it said last with `report_step`, or NULL.
const char *report_receive(const char *data, size_t size);

/// In a child process: says what it is about to do, in case that is its end.
void report_step(const char *step);

/// Gives the number of problems.
size_t report_print(bool json);

/// The variable's value; NULL if it is unset or empty.
const char *variable(const char *name);

#endif
