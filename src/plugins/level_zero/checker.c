// The loader's lifetime checker keeps its handles in tables that have no lock, so with threads it
// takes live handles for dead ones. While it is on, every call goes through a lock of ours.
#include "loader.h"

#include <pthread.h>
#include <string.h>

// No function has more parameters, and each is an integer or a pointer, so one type forwards all.
#define WORDS                                                                                      \
  uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g,       \
      uintptr_t h
typedef ze_result_t (*any_call)(WORDS);
typedef void (*untyped)(void);

// Waits come in slices, and a writer must get in between two of them.
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static lz_loader unlocked;

static void lock_for(const char *name) {
  if (strstr(name, "Create") || strstr(name, "Destroy"))
    pthread_rwlock_wrlock(&lock);
  else
    pthread_rwlock_rdlock(&lock);
}

#define DEFINE_LOCKED(name)                                                                        \
  static ze_result_t locked_##name(WORDS) {                                                        \
    lock_for(#name);                                                                               \
    ze_result_t result = ((any_call)(untyped)unlocked.name)(a, b, c, d, e, f, g, h);               \
    pthread_rwlock_unlock(&lock);                                                                  \
    return result;                                                                                 \
  }
LZ_FUNCTIONS(DEFINE_LOCKED)

void lz_loader_lock_calls(void) {
#define INSTALL(name)                                                                              \
  unlocked.name = lz.name;                                                                         \
  if (lz.name) lz.name = (__typeof__(lz.name))(untyped)locked_##name;
  LZ_FUNCTIONS(INSTALL)
}
