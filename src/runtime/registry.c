#include "runtime/registry.h"

#include "runtime/context.h"

#include <pthread.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER; // guards these two
static whr_context *contexts;
static whr_cache_stats dead;

static void add_stats(whr_cache_stats *total, whr_context *context) {
  whr_cache_stats stats = whr_context_stats(context);
  total->hits += stats.hits;
  total->misses += stats.misses;
  total->builds += stats.builds;
  total->disk_hits += stats.disk_hits;
  total->evictions += stats.evictions;
  if (stats.peak_programs > total->peak_programs) total->peak_programs = stats.peak_programs;
}

void whr_registry_add(whr_context *context) {
  pthread_rwlock_wrlock(&lock);
  DL_APPEND(contexts, context);
  pthread_rwlock_unlock(&lock);
}

void whr_registry_remove(whr_context *context) {
  pthread_rwlock_wrlock(&lock);
  DL_DELETE(contexts, context);
  add_stats(&dead, context);
  pthread_rwlock_unlock(&lock);
}

void whr_registry_visit(void (*visit)(whr_context *context, void *argument), void *argument) {
  pthread_rwlock_rdlock(&lock);
  for (whr_context *context = contexts; context; context = context->next) visit(context, argument);
  pthread_rwlock_unlock(&lock);
}

void whr_registry_inherit(void (*visit)(whr_context *context)) {
  lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
  for (whr_context *context = contexts; context; context = context->next) visit(context);
}

whr_cache_stats whr_registry_total_stats(void) {
  pthread_rwlock_rdlock(&lock);
  whr_cache_stats total = dead;
  for (whr_context *context = contexts; context; context = context->next)
    add_stats(&total, context);
  pthread_rwlock_unlock(&lock);
  return total;
}
