// Copies and fills.
#ifndef WHR_CUDA_TRANSFER_H
#define WHR_CUDA_TRANSFER_H

#include "stream.h"

whr_status nv_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                          size_t size, whr_plugin_event **out_event);
whr_status nv_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                          size_t pattern_size, size_t size, whr_plugin_event **out_event);

/// A pattern's size, or less if it repeats itself, as zeros do. The driver fills with up to 4
/// bytes.
size_t nv_fill_period(const void *pattern, size_t size);

/// The launch that fills with a pattern of 8 or 16 bytes. It points into itself.
typedef struct nv_wide_fill {
  CUDA_KERNEL_NODE_PARAMS launch;
  uint64_t values[4];
  void *pointers[4];
} nv_wide_fill;

/// It and `nv_transfers_clear` need the site's context to be current.
whr_status nv_wide_fill_plan(nv_site *site, void *destination, const void *pattern,
                             size_t pattern_size, size_t size, nv_wide_fill *out_fill);
void nv_transfers_clear(nv_site *site);

/// Frees what finished copies held; and all that a finished stream holds.
void nv_transfers_reap(whr_plugin_stream *stream);
void nv_transfers_close(whr_plugin_stream *stream);

#endif
