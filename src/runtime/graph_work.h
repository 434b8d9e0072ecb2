// What one recorded submission does. It is constant once recorded, so graphs and their executables
// share it.
#ifndef WHR_RUNTIME_GRAPH_WORK_H
#define WHR_RUNTIME_GRAPH_WORK_H

#include "base/list.h"
#include "runtime/program.h"
#include "runtime/submit.h"

#include <wherry/submit.h>

/// One allocation, with what `command` points to.
typedef struct whr_action {
  whr_command command;
  /// Of a launch, a reference. `command.instance` lasts as long, but only as a model.
  whr_lru_entry *entry;
  bool on_device; ///< it is one plain command to the driver, on memory that the device reaches
  void (*dispose)(void *argument); ///< of a host task, whose copy has none
} whr_action;

struct whr_work {
  whr_refs refs;
  whr_context *context; ///< whoever holds the work holds this too
  bool is_barrier;
  bool accepted;    ///< it has been a node, and so owns its host task
  whr_list actions; ///< in order; none for a node that only orders others
  size_t access_count, scratch_count;
  whr_access *accesses; ///< their buffers are references
  void **scratch;
};

/// With the accesses and the scratch memory of `submission`, unless that is NULL.
whr_status whr_work_create(whr_context *context, const whr_submission *submission,
                           whr_work **out_work);

/// Copies a checked command. Needs the queue's lock.
whr_status whr_work_add(whr_work *work, const whr_queue *queue, const whr_command *command);

/// Whether it needs nothing of the host, so that a driver's graph can hold it.
bool whr_work_is_on_device(const whr_work *work);

/// Accepts NULL. If it has been accepted or has accesses, the caller holds no lock.
void whr_work_release(whr_work *work);

#endif
