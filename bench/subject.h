// One way to launch bench/add.cl: one work-item, a pointer, and two integers that change each time.
#ifndef WHR_BENCH_SUBJECT_H
#define WHR_BENCH_SUBJECT_H

#include <wherry/wherry.h>

/// What happens around each launch.
typedef enum bench_style {
  BENCH_PLAIN,     ///< no event
  BENCH_EVENT,     ///< an event, released at once
  BENCH_ROUNDTRIP, ///< an event, waited for
  BENCH_GRAPH,     ///< it is a node of a replayed graph
  BENCH_ALLOCATE   ///< a block is allocated and freed in its place
} bench_style;

enum { BENCH_MAX_SITES = 16, BENCH_GRAPH_SIZE = 100, BENCH_BLOCK_SIZE = 1 << 20 };

typedef struct bench_subject {
  /// Each launch adds 1 to the total.
  void (*launch)(struct bench_subject *subject, int count);
  void (*wait)(struct bench_subject *subject);
  long (*total)(struct bench_subject *subject);
} bench_subject;

/// Caches `programs` programs in each of `contexts` contexts, and goes round `hot` of them. The
/// product of `hot` and `contexts` is a power of two, up to BENCH_MAX_SITES.
bench_subject *bench_wherry(whr_device *device, bench_style style, int programs, int hot,
                            int contexts);

/// The same code on the same device through OpenCL alone. It sets each pointer only once.
bench_subject *bench_opencl(whr_device *device, bench_style style, int programs, int hot,
                            int contexts);

/// The same through CUDA's driver alone.
bench_subject *bench_cuda(whr_device *device, bench_style style, int programs, int hot,
                          int contexts);

_Noreturn void bench_fail(const char *what, const char *why);

#define BENCH_CHECK(call) ((call) == WHR_OK ? (void)0 : bench_fail(#call, whr_last_error()))

#endif
