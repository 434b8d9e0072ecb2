// Child processes, and the temporary folder that none of them may outlive.
#ifndef WHR_COMPILER_PROCESS_H
#define WHR_COMPILER_PROCESS_H

#include "compiler/support.h"

#include <sys/types.h>

/// Makes the folder and returns in a child. The parent passes signals on, waits for every
/// descendant, removes the folder, and ends as the child did.
void supervise(void);

/// A new path in that folder, whose last part is `name`.
char *temporary(const char *name);

/// Forks. The child gets 0, dies with its parent, and sends its errors to `log` unless that is
/// NULL.
pid_t start_child(const char *log);
pid_t start_program(const list *command, const char *log);

/// Gives the exit status, or 128 plus the signal.
int wait_for(pid_t child);
int run(const list *command);
void cancel(pid_t child);

/// Becomes the program, which is sought in PATH.
_Noreturn void become(const list *command);

size_t processor_count(void);

#endif
