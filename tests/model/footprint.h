// How much memory the process has, and how much a piece of a program leaves behind.
#ifndef WHR_TESTS_MODEL_FOOTPRINT_H
#define WHR_TESTS_MODEL_FOOTPRINT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// In bytes.
typedef struct footprint {
  ptrdiff_t ours;     ///< what libwherry and its plugins have allocated; see faults/heap.h
  ptrdiff_t heap;     ///< what `malloc` has out, to drivers too
  ptrdiff_t resident; ///< the process's anonymous pages, whoever has mapped them
} footprint;

footprint footprint_now(void);

/// Runs `cycle` to warm up, and then WHERRY_TEST_CYCLES times more (12 if that is not set). Prints
/// and gives the mean growth of one.
footprint footprint_of(const char *name, void (*cycle)(void));

/// Asserts that such a cycle leaves at most 16 KiB, and none of it ours.
void footprint_expect_small(const char *name, void (*cycle)(void));

#ifdef __cplusplus
}
#endif
#endif
