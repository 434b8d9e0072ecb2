// The pieces of a typical program. Each stops at its first failure, as a careful program would.
#ifndef WHR_TESTS_FAULTS_SCENES_H
#define WHR_TESTS_FAULTS_SCENES_H

#include "runtime/support.h"

enum { SIDES = 2, RESULTS = 6, PARTS = 3 };

/// What a scene is given, and what must go on working after it has failed.
typedef struct stage {
  whr_kernel *add;
  whr_device *devices[SIDES]; ///< may be one device twice
  whr_context *contexts[SIDES];
  whr_queue *queues[SIDES]; ///< out of order with profiles, and in order
} stage;

/// What a scene makes. It stays until the stage's queues have been waited for.
typedef struct props {
  uint32_t results[RESULTS], expected[RESULTS];
  uint32_t words[4];
  uint32_t *memory[SIDES];
  whr_event *events[3];
  whr_buffer *buffer;
  whr_graph *graph;
  whr_graph_exec *execs[2];
  whr_image *images[PARTS];
  whr_bundle *bundles[4];
  whr_kernel *kernels[3];
} props;

typedef struct scene {
  const char *name;
  whr_status (*play)(const stage *on, props *p);
} scene;

extern const scene scenes[];
extern const size_t scene_count;

whr_status stage_open_context(stage *on, size_t side);
whr_status stage_open_queue(stage *on, size_t side);
void props_release(const stage *on, props *p);

#endif
