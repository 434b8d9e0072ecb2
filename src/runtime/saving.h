// Fetching binaries from the driver and writing them to disk, on threads of their own. A program
// or a context that the runtime is done with while it is being fetched from is left to that thread.
#ifndef WHR_RUNTIME_SAVING_H
#define WHR_RUNTIME_SAVING_H

#include "cache/disk.h"
#include "cache/sampled.h"

#include <wherry/plugin.h>

enum { WHR_SAVING_MAX_LABEL = 256 };

typedef struct whr_saving_request {
  const whr_plugin *plugin;
  whr_plugin_context *context;
  whr_plugin_program *program;
  whr_disk_key key;
  whr_sampled *sampled;
  whr_disk_claim *claim; ///< taken over; may be NULL
  char label[WHR_SAVING_MAX_LABEL];
} whr_saving_request;

/// Does not wait. If the work cannot be started, the program is not saved.
void whr_saving_start(const whr_saving_request *request);

/// Does `whr_sampled_note` on a thread likewise, and so beside the build that is about to begin.
void whr_saving_start_note(whr_sampled *sampled);

/// Never waits, so any lock may be held.
void whr_saving_destroy_program(const whr_plugin *plugin, whr_plugin_program *program);

/// Waits up to a second for fetches from the context's programs.
void whr_saving_destroy_context(const whr_plugin *plugin, whr_plugin_context *context);

/// Waits until all that has been started is on disk, or has failed.
void whr_saving_finish(void);

#endif
