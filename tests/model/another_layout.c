// Linked into every program that is built with ThreadSanitizer.
//
// Where addresses have more than 30 random bits, most layouts do not suit it. It then asks the
// kernel for no randomization and starts the program again, or dies if it is refused, as it is in
// many containers. This tells it to start again all the same, until a random layout suits.
#include <sys/personality.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int personality(unsigned long persona) {
  enum { PATIENCE_SECONDS = 5 };
  int old = (int)syscall(SYS_personality, persona);
  if (old != -1) return old;
  // This clock runs on through exec.
  struct timespec used = {0};
  syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used);
  return used.tv_sec < PATIENCE_SECONDS ? 0 : -1;
}
