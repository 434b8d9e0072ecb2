// The Level Zero plugin's table.
#include "graph.h"
#include "identity.h"
#include "kernel.h"
#include "native.h"
#include "program.h"
#include "stream.h"

// There is no `stream_finish`: a list may not be waited on before API 1.6, and a wait on a mark
// stays clear of the threads that go on appending.
static whr_plugin table = {
    WHR_PLUGIN_HEADER,
    .context_create = lz_context_create,
    .context_destroy = lz_context_destroy,
    .memory_alloc = lz_memory_alloc,
    .memory_free = lz_memory_free,
    .program_build = lz_program_build,
    .program_get_binary = lz_program_get_binary,
    .program_destroy = lz_program_destroy,
    .kernel_create = lz_kernel_create,
    .kernel_set_allocations = lz_kernel_set_allocations,
    .kernel_destroy = lz_kernel_destroy,
    .stream_create = lz_stream_create,
    .stream_destroy = lz_stream_destroy,
    .stream_launch = lz_kernel_launch,
    .stream_copy = lz_stream_copy,
    .stream_fill = lz_stream_fill,
    .stream_mark = lz_stream_mark,
    .stream_wait_event = lz_stream_wait_event,
    .stream_flush = lz_stream_flush,
    .event_wait = lz_event_wait,
    .event_query = lz_event_query,
    .event_get_times = lz_event_get_times,
    .event_destroy = lz_event_release,
    .program_get_log = lz_program_get_log,
    .device_partition = lz_device_partition,
    .native_get = lz_native_get,
    .stream_fence = lz_stream_fence,
    .device_import = lz_device_import,
    .context_import = lz_context_import,
    .stream_import = lz_stream_import,
    .event_import = lz_event_import,
    .native_memory_get_size = lz_native_memory_get_size,
    .native_memory_copy = lz_native_memory_copy,
    .native_memory_release = lz_memory_free,
    .device_identify = lz_device_identify,
    .graph_create = lz_graph_create,
    .stream_run_graph = lz_graph_run,
    .graph_destroy = lz_graph_destroy,
};

whr_status whr_plugin_init(const whr_plugin_host *host, const whr_plugin **out_plugin) {
  whr_status status = whr_plugin_check_host(host);
  if (status != WHR_OK) return status;
  lz_host = host;
  if (!table.device_count) status = lz_discover(&table);
  if (status == WHR_OK) *out_plugin = &table;
  return status;
}
