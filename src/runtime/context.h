// A context: the driver's own, a cache of programs, memory and queues.
//
// Locks are taken in this order: an executable graph's, buffers, the registry, `queues_lock`, one
// queue's, a graph's, then the memory's or a program's. The cache's lock and `loss_lock` are never
// held with a later one.
#ifndef WHR_RUNTIME_CONTEXT_H
#define WHR_RUNTIME_CONTEXT_H

#include "cache/lru.h"
#include "runtime/device.h"
#include "runtime/memory.h"

#include <wherry/context.h>
#include <wherry/native.h>

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order keeps cache lines apart
struct whr_context {
  // Launches read this line, so nothing that changes often is on it.
  whr_tag tag;
  atomic_bool lost;
  _Atomic uint64_t epoch;       ///< moves when the slabs change, and on loss
  _Atomic uint64_t build_flags; ///< changes only before the epoch moves
  const whr_plugin *plugin;
  whr_plugin_context *handle;
  size_t device_count;
  whr_device **devices;

  whr_lru cache;
  whr_memory memory;
  whr_refs refs;
  bool is_default;
  atomic_size_t host_writers; ///< streams with an unfinished copy to ordinary host memory

  whr_lock queues_lock;     // guards these two, and lets one thread at a time reclaim memory
  whr_queue *queues;        ///< with those that are released but still running
  uint64_t dead_queue_hits; ///< what destroyed queues had counted

  struct whr_program *_Atomic abandoned; ///< a stack; see `whr_program_destroy_abandoned`

  whr_lock loss_lock; // guards the write of `loss`, which is fixed once `lost` is set
  whr_failure loss;

  whr_context *prev, *next; // guarded by the registry
};

static inline uint64_t whr_context_epoch(const whr_context *context) {
  return atomic_load_explicit(&context->epoch, memory_order_acquire);
}

/// Sends every kernel's next launch down the slow path.
static inline void whr_context_advance_epoch(whr_context *context) {
  atomic_fetch_add(&context->epoch, 1);
}

static inline whr_status whr_context_check_alive(const whr_context *context) {
  return WHR_UNLIKELY(atomic_load(&context->lost)) ? whr_failure_raise(&context->loss) : WHR_OK;
}

WHR_COLD void whr_context_lose(whr_context *context);

/// Every status from the plugin passes through here, so that no loss is missed.
static inline whr_status whr_context_note(whr_context *context, whr_status status) {
  if (WHR_UNLIKELY(status == WHR_ERROR_DEVICE_LOST)) whr_context_lose(context);
  return status;
}

/// Calls the plugin. `WHR_CALL` also returns from the caller if that fails.
#define whr_call(context, entry, ...)                                                              \
  whr_context_note(context, (context)->plugin->entry(__VA_ARGS__))
#define WHR_CALL(context, entry, ...) WHR_TRY(whr_call(context, entry, __VA_ARGS__))

/// `whr_context_create`, over the program's handle unless `native` is NULL.
whr_status whr_context_open(const whr_context_desc *desc, const whr_native_desc *native,
                            whr_context **out_context);

/// Drops a reference to a default context, and says whether that ends it.
bool whr_default_context_drop(whr_context *context);

/// True of the context's devices and their descendants.
bool whr_context_has_device(const whr_context *context, const whr_device *device);

/// Checks that the context has `*device`, or makes a NULL one its only device.
whr_status whr_context_resolve_device(whr_context *context, whr_device **device);

/// Waits for all that the driver has been given, and lets go of what that held. This and the
/// functions below need the caller to hold no lock.
void whr_context_finish(whr_context *context);

WHR_COLD void whr_context_make_room(whr_context *context);

/// If `status` is a lack of memory, gives back all that can be and returns true: try once more.
static inline bool whr_context_made_room(whr_context *context, whr_status status) {
  if (status != WHR_ERROR_OUT_OF_DEVICE_MEMORY && status != WHR_ERROR_OUT_OF_HOST_MEMORY)
    return false;
  whr_context_make_room(context);
  return true;
}

/// Evaluates `call`, and again if making room may help.
#define whr_with_room(context, status, call)                                                       \
  ((status) = (call), whr_context_made_room(context, status) ? (status) = (call) : (status))

whr_cache_stats whr_context_stats(whr_context *context);

/// The limits of the settings, for those that `limits` leaves zero.
whr_cache_limits whr_cache_limits_or_defaults(whr_cache_limits limits);

#endif
