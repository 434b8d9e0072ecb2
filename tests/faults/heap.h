// Watches the allocations of libwherry and its plugins, and not those of drivers, of the mock or of
// the test. It redirects those libraries' imports, so it sees the very files that are installed.
#ifndef WHR_TESTS_FAULTS_HEAP_H
#define WHR_TESTS_FAULTS_HEAP_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Watches those that are loaded now. `must_fail` may be NULL; else it is asked before each
/// allocation and each new thread, on any thread.
void heap_watch(bool (*must_fail)(const char *call));

typedef struct heap_use {
  size_t blocks, bytes;
} heap_use;

/// What they have allocated since, and not freed. Text that the C library formats is not counted.
heap_use heap_ours(void);

#ifdef __cplusplus
}
#endif
#endif
