// The live contexts, for the few things that concern all of them. No launch comes here.
#ifndef WHR_RUNTIME_REGISTRY_H
#define WHR_RUNTIME_REGISTRY_H

#include <wherry/cache.h>

void whr_registry_add(whr_context *context);

/// Keeps its statistics for the total. Once this returns, no visit is using the context.
void whr_registry_remove(whr_context *context);

/// `visit` may take a context's locks, but must not release a context.
void whr_registry_visit(void (*visit)(whr_context *context, void *argument), void *argument);

/// For a child that has just been forked: frees the lock, and visits without it. A list of contexts
/// or queues can be walked forwards then, whatever another thread was doing to it.
void whr_registry_inherit(void (*visit)(whr_context *context));

/// The counters summed over live and dead contexts, with the highest of their peaks.
whr_cache_stats whr_registry_total_stats(void);

#endif
