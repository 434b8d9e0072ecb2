// A model of the scheduler. Players give the runtime random commands, and do each at once to plain
// arrays of their own. Whatever the runtime then shows the host must equal those arrays.
//
// Players may share a world, one thread each: its contexts, queues and kernels, and buffers of
// which each has a slice. A seed fixes what a player asks for, though not when other threads run.
#ifndef WHR_TESTS_MODEL_H
#define WHR_TESTS_MODEL_H

#include <wherry/wherry.h>

enum { MODEL_MAX_PLAYERS = 4 };

typedef struct model_options {
  size_t players;
  /// Also drop contexts, images and programs. Each costs a build, which takes a real driver long.
  bool churn;
  bool no_kernels;     ///< the driver is a stand-in on which a kernel changes nothing
  size_t max_programs; ///< of each context, or 0
  bool trace;          ///< prints every move
} model_options;

typedef struct model_world model_world;

// A wrong result or a failed call prints the seed and the move, and ends the process.

model_world *model_open(const model_options *options);
void model_close(model_world *world);

/// Has each player make `moves` moves, then checks everything and releases all that they made.
/// Gives the number of operations: the commands that were submitted, and the moves that gave none.
size_t model_play(model_world *world, uint64_t seed, size_t moves);

#endif
