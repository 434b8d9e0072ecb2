// A context is one CUDA context for each of its devices: the primary one, which CUDA's runtime
// and libraries use too, unless the program gave its own.
#ifndef WHR_CUDA_CONTEXT_H
#define WHR_CUDA_CONTEXT_H

#include "device.h"

#include <pthread.h>

typedef struct nv_anchor nv_anchor;
typedef struct nv_stage nv_stage;

typedef enum nv_tenure { NV_PRIMARY, NV_OWNED, NV_BORROWED } nv_tenure;

/// One device of a context.
typedef struct nv_site {
  CUcontext handle;
  whr_plugin_device *device;
  nv_tenure tenure;

  pthread_mutex_t lock;             // guards the four below
  whr_plugin_event *idle_events[2]; ///< without and with times
  nv_stage *idle_stages;
  CUmodule fill_module;
  CUfunction fill;

  pthread_mutex_t clock_lock; // guards these two, and every anchor
  CUstream clock_stream;
  nv_anchor *anchor; ///< the newest
} nv_site;

struct whr_plugin_context {
  size_t count;
  nv_site sites[];
};

static inline nv_site *nv_site_of(whr_plugin_context *context, const whr_plugin_device *device) {
  nv_site *site = context->sites;
  while (device && site->device != device) site++;
  return site;
}

whr_status nv_context_create(size_t device_count, whr_plugin_device *const *devices,
                             whr_plugin_context **out_context);
whr_status nv_context_import(void *handle, bool owned, size_t device_count,
                             whr_plugin_device *const *devices, whr_plugin_context **out_context);
void nv_context_destroy(whr_plugin_context *context);

whr_status nv_device_get_free_memory(whr_plugin_device *device, uint64_t *out_size);
whr_status nv_memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                           whr_memory_kind kind, size_t size, void **out_pointer);
void nv_memory_free(whr_plugin_context *context, void *pointer);

/// Allocates host memory, with some context current.
whr_status nv_memory_pin(size_t size, void **out_pointer);

/// What the driver knows `pointer` as, whoever allocated it.
whr_memory_kind nv_memory_kind(const void *pointer);

#endif
