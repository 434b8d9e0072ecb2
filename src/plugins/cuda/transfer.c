// With ordinary host memory, or from host to host, cuMemcpyAsync waits for the stream on the
// calling thread. On an idle stream that is harmless, and the fastest way. On a busy one the host's
// side of the copy is left to the driver's own thread, by way of pinned memory.
#include "transfer.h"

#include "kernel.h"

#include <stdlib.h>
#include <string.h>

enum {
  STAGE_SIZE = 4 << 20,
  INLINE_SIZE = 64 << 10 // the driver takes so much for the device into the command itself
};

struct nv_stage {
  void *memory;
  nv_stage *next;
};

struct nv_host_copy {
  void *destination;
  const void *source;
  size_t size;
  atomic_bool done;
  nv_host_copy *next;
};

static void CUDA_CB run_host_copy(void *argument) {
  nv_host_copy *copy = argument;
  memcpy(copy->destination, copy->source, copy->size);
  atomic_store_explicit(&copy->done, true, memory_order_release);
}

// The stream owns the request, since the driver drops it unseen when the context is lost.
static whr_status copy_on_host(whr_plugin_stream *stream, void *destination, const void *source,
                               size_t size) {
  nv_host_copy *copy = malloc(sizeof *copy);
  if (!copy) return nv_out_of_memory("a copy");
  *copy = (nv_host_copy){.destination = destination, .source = source, .size = size};
  whr_status status = NV_CHECK(cuLaunchHostFunc, stream->handle, run_host_copy, copy);
  if (status != WHR_OK) {
    free(copy);
    return status;
  }
  *(stream->oldest ? &stream->newest->next : &stream->oldest) = copy;
  stream->newest = copy;
  return WHR_OK;
}

static void free_oldest(whr_plugin_stream *stream) {
  nv_host_copy *copy = stream->oldest;
  stream->oldest = copy->next;
  free(copy);
}

void nv_transfers_reap(whr_plugin_stream *stream) {
  while (stream->oldest && atomic_load_explicit(&stream->oldest->done, memory_order_acquire))
    free_oldest(stream);
}

// Freeing pinned memory waits for the whole device, so the context keeps it.
void nv_transfers_close(whr_plugin_stream *stream) {
  while (stream->oldest) free_oldest(stream);
  if (!stream->stage) return;
  pthread_mutex_lock(&stream->site->lock);
  stream->stage->next = stream->site->idle_stages;
  stream->site->idle_stages = stream->stage;
  pthread_mutex_unlock(&stream->site->lock);
}

void nv_transfers_clear(nv_site *site) {
  for (nv_stage *stage = site->idle_stages, *next; stage; stage = next) {
    next = stage->next;
    NV_RELEASE(cuMemFreeHost, stage->memory);
    free(stage);
  }
  if (site->fill_module) NV_RELEASE(cuModuleUnload, site->fill_module);
}

static whr_status take_stage(whr_plugin_stream *stream) {
  nv_site *site = stream->site;
  pthread_mutex_lock(&site->lock);
  stream->stage = site->idle_stages;
  if (stream->stage) site->idle_stages = stream->stage->next;
  pthread_mutex_unlock(&site->lock);
  if (stream->stage) return WHR_OK;
  nv_stage *stage = malloc(sizeof *stage);
  if (!stage) return nv_out_of_memory("a copy");
  whr_status status = nv_memory_pin(STAGE_SIZE, &stage->memory);
  if (status == WHR_OK)
    stream->stage = stage;
  else
    free(stage);
  return status;
}

static whr_status copy_by_driver(whr_plugin_stream *stream, void *destination, const void *source,
                                 size_t size) {
  return NV_CHECK(cuMemcpyAsync, (uintptr_t)destination, (uintptr_t)source, size, stream->handle);
}

// The stream's order keeps the pieces apart, so one stage serves them all.
static whr_status copy_by_stage(whr_plugin_stream *stream, char *destination, const char *source,
                                size_t size, bool to_host) {
  if (!stream->stage) WHR_TRY(take_stage(stream));
  void *stage = stream->stage->memory;
  whr_status status = WHR_OK;
  for (size_t at = 0; at < size && status == WHR_OK; at += STAGE_SIZE) {
    size_t piece = nv_min(size - at, STAGE_SIZE);
    status = (to_host ? copy_by_driver : copy_on_host)(stream, stage, source + at, piece);
    if (status == WHR_OK)
      status = (to_host ? copy_on_host : copy_by_driver)(stream, destination + at, stage, piece);
  }
  // The caller may free the memory of a copy that failed, and pieces may be in the stream.
  if (status != WHR_OK) WHR_TRY(nv_stream_finish(stream));
  return status;
}

typedef enum route { BY_DRIVER, ON_HOST, STAGED_TO_HOST, STAGED_TO_DEVICE } route;

static route route_if_busy(const void *destination, const void *source, size_t size) {
  whr_memory_kind to = nv_memory_kind(destination), from = nv_memory_kind(source);
  if ((!to || to == WHR_MEMORY_HOST) && (!from || from == WHR_MEMORY_HOST)) return ON_HOST;
  if (!to) return STAGED_TO_HOST;
  bool goes_inline = to == WHR_MEMORY_DEVICE && size <= INLINE_SIZE;
  return from || goes_inline ? BY_DRIVER : STAGED_TO_DEVICE;
}

whr_status nv_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                          size_t size, whr_plugin_event **out_event) {
  NV_ENTER(stream->context);
  route way = route_if_busy(destination, source, size);
  if (way != BY_DRIVER && nv.cuStreamQuery(stream->handle) != CUDA_ERROR_NOT_READY) way = BY_DRIVER;
  WHR_TRY(nv_command_begin(stream, out_event));
  whr_status status = way == BY_DRIVER ? copy_by_driver(stream, destination, source, size)
                      : way == ON_HOST
                          ? copy_on_host(stream, destination, source, size)
                          : copy_by_stage(stream, destination, source, size, way == STAGED_TO_HOST);
  return nv_command_end(stream, status, out_event);
}

// Writes `even` and `odd` in turn to `count` words of 8 bytes. The grid has an even size.
static const char fill_ptx[] = ".version 7.0\n"
                               ".target sm_50\n"
                               ".address_size 64\n"
                               ".visible .entry wherry_fill(.param .u64 words, .param .u64 count,\n"
                               "                            .param .u64 even, .param .u64 odd) {\n"
                               "  .reg .pred %p;\n"
                               "  .reg .u32 %item, %group, %size, %groups;\n"
                               "  .reg .u64 %at, %end, %step, %value;\n"
                               "  mov.u32 %item, %tid.x;\n"
                               "  mov.u32 %group, %ctaid.x;\n"
                               "  mov.u32 %size, %ntid.x;\n"
                               "  mov.u32 %groups, %nctaid.x;\n"
                               "  mad.lo.u32 %item, %group, %size, %item;\n"
                               "  shl.b32 %size, %size, 3;\n"
                               "  mul.wide.u32 %step, %groups, %size;\n"
                               "  ld.param.u64 %at, [words];\n"
                               "  ld.param.u64 %end, [count];\n"
                               "  mad.lo.u64 %end, %end, 8, %at;\n"
                               "  mad.wide.u32 %at, %item, 8, %at;\n"
                               "  and.b32 %item, %item, 1;\n"
                               "  setp.ne.u32 %p, %item, 0;\n"
                               "  ld.param.u64 %value, [even];\n"
                               "  @%p ld.param.u64 %value, [odd];\n"
                               "next:\n"
                               "  setp.ge.u64 %p, %at, %end;\n"
                               "  @%p ret;\n"
                               "  st.global.u64 [%at], %value;\n"
                               "  add.u64 %at, %at, %step;\n"
                               "  bra next;\n"
                               "}\n";

static whr_status load_fill(nv_site *site) {
  if (!site->fill_module) NV_TRY(cuModuleLoadData, &site->fill_module, fill_ptx);
  if (!site->fill) NV_TRY(cuModuleGetFunction, &site->fill, site->fill_module, "wherry_fill");
  return WHR_OK;
}

whr_status nv_wide_fill_plan(nv_site *site, void *destination, const void *pattern,
                             size_t pattern_size, size_t size, nv_wide_fill *out_fill) {
  enum { GROUP = 256, WORDS_AN_ITEM = 4, MAX_GROUPS = 1 << 20 };
  pthread_mutex_lock(&site->lock);
  whr_status status = load_fill(site);
  pthread_mutex_unlock(&site->lock);
  WHR_TRY(status);
  size_t words = size / 8, groups = nv_min(words / GROUP / WORDS_AN_ITEM + 1, MAX_GROUPS);
  *out_fill = (nv_wide_fill){.launch = {.func = site->fill,
                                        .gridDimX = (unsigned)groups,
                                        .gridDimY = 1,
                                        .gridDimZ = 1,
                                        .blockDimX = GROUP,
                                        .blockDimY = 1,
                                        .blockDimZ = 1,
                                        .kernelParams = out_fill->pointers},
                             .values = {(uintptr_t)destination, words}};
  memcpy(&out_fill->values[2], pattern, 8);
  memcpy(&out_fill->values[3], (const char *)pattern + pattern_size - 8, 8);
  for (size_t i = 0; i < 4; i++) out_fill->pointers[i] = &out_fill->values[i];
  return WHR_OK;
}

size_t nv_fill_period(const void *pattern, size_t size) {
  while (size > 4 && memcmp(pattern, (const char *)pattern + size / 2, size / 2) == 0) size /= 2;
  return size;
}

static whr_status set_memory(CUstream stream, CUdeviceptr at, const void *pattern,
                             size_t pattern_size, size_t size) {
  uint32_t value = 0; // CUDA's hosts are little-endian
  memcpy(&value, pattern, pattern_size);
  if (pattern_size == 1) return NV_CHECK(cuMemsetD8Async, at, (uint8_t)value, size, stream);
  if (pattern_size == 2) return NV_CHECK(cuMemsetD16Async, at, (uint16_t)value, size / 2, stream);
  return NV_CHECK(cuMemsetD32Async, at, value, size / 4, stream);
}

whr_status nv_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                          size_t pattern_size, size_t size, whr_plugin_event **out_event) {
  NV_ENTER(stream->context);
  pattern_size = nv_fill_period(pattern, pattern_size);
  nv_wide_fill wide;
  if (pattern_size > 4)
    WHR_TRY(nv_wide_fill_plan(stream->site, destination, pattern, pattern_size, size, &wide));
  WHR_TRY(nv_command_begin(stream, out_event));
  whr_status status = pattern_size > 4 ? nv_check("cuLaunchKernel", nv_launch(&wide.launch, stream))
                                       : set_memory(stream->handle, (uintptr_t)destination, pattern,
                                                    pattern_size, size);
  return nv_command_end(stream, status, out_event);
}
