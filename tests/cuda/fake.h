// A stand-in for NVIDIA's driver, with two GPUs, of which the first lacks concurrent managed
// access. It runs no kernel. It copies and fills as late as it may, and counts each rule of the
// real one that its caller breaks.
#ifndef WHR_TESTS_CUDA_FAKE_H
#define WHR_TESTS_CUDA_FAKE_H

#include <cuda.h>
#include <stdbool.h>

enum { FAKE_STATIC_SHARED = 1024, FAKE_MAX_SHARED = 200 << 10 };

typedef struct fake_state {
  // What a test may set.
  const char *failing; ///< this call gives `failure`, once `successes` have passed
  CUresult failure;
  int successes;
  bool lost;                 ///< every call on a stream or an event gives an illegal address
  bool launch_needs_context; ///< as the manual allows, and driver 580 does not
  const char *log;           ///< of the linker, for errors and for notes
  float elapsed;             ///< between any two events
  void (*on_launch)(const CUDA_KERNEL_NODE_PARAMS *launch); ///< also when a graph's node is added

  // What it may read.
  int violations;
  int objects;       ///< alive
  int retains[2];    ///< of each primary context
  int pushes, waits; ///< of a context; of the calling thread for a busy stream
  int graph_edges;
  char linked[1 << 16]; ///< the PTX of the last link
  unsigned max_registers;
} fake_state;

extern fake_state fake;

/// A context that is not primary.
CUcontext fake_context(CUdevice device);

#endif
