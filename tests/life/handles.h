// One handle of every kind, all tied to each other, with work that has not run yet.
#ifndef WHR_TESTS_LIFE_HANDLES_H
#define WHR_TESTS_LIFE_HANDLES_H

#include "life/child.h"
#include "runtime/support.h"

#include <semaphore.h>

// The first CORE_HANDLES are those that every program has.
#define HANDLE_KINDS(X)                                                                            \
  X(whr_context, context, whr_context_release)                                                     \
  X(whr_queue, queue, whr_queue_release)                                                           \
  X(whr_event, event, whr_event_release)                                                           \
  X(whr_image, image, whr_image_release)                                                           \
  X(whr_kernel, kernel, whr_kernel_release)                                                        \
  X(whr_buffer, buffer, whr_buffer_release)                                                        \
  X(whr_mapping, mapping, whr_buffer_unmap)                                                        \
  X(whr_queue, second_queue, whr_queue_release)                                                    \
  X(whr_event, parked_event, whr_event_release)                                                    \
  X(whr_kernel, specialized, whr_kernel_release)                                                   \
  X(whr_bundle, input, whr_bundle_release)                                                         \
  X(whr_bundle, bundle, whr_bundle_release)                                                        \
  X(whr_kernel, bundled, whr_kernel_release)                                                       \
  X(whr_graph, graph, whr_graph_release)                                                           \
  X(whr_graph_exec, exec, whr_graph_exec_release)                                                  \
  X(whr_kernel_id, id, whr_kernel_id_release)                                                      \
  X(whr_unit, unit, whr_unit_unload)

#define COUNT_ONE(type, name, release) +1 // NOLINT(bugprone-macro-parentheses): a term of a sum
enum { CORE_HANDLES = 6, HANDLE_COUNT = 0 HANDLE_KINDS(COUNT_ONE) };

/// What `result` holds once all has been released.
enum { HANDLES_RESULT = 3 };

typedef struct handles {
#define FIELD(type, name, release) type *name;
  HANDLE_KINDS(FIELD)
#undef FIELD
  whr_device *device;
  uint32_t *slots;
  whr_site *site;
  uint32_t result; ///< the buffer's host data
} handles;

/// A launch and a replay are with the driver, and a launch that writes the buffer is parked behind
/// the mapping.
void open_handles(handles *all);
void release_handle(handles *all, size_t index);

/// A host task that posts `entered`, waits for `open`, and sets `passed`. Zeroed, it is shut.
typedef struct barrier {
  sem_t entered, open;
  _Atomic bool passed;
} barrier;

void submit_barrier(whr_queue *queue, barrier *task, whr_event **out_event);

#define TASK(run, argument) (&(whr_host_task){sizeof(whr_host_task), run, NULL, argument})

/// On the mock, waits until the runtime's threads have let go of every driver object.
void await_nothing_left(void);

#endif
