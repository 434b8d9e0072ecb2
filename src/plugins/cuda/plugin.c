// The CUDA plugin's table.
#include "graph.h"
#include "kernel.h"
#include "native.h"
#include "transfer.h"

static whr_plugin table = {
    WHR_PLUGIN_HEADER,
    .context_create = nv_context_create,
    .context_destroy = nv_context_destroy,
    .memory_alloc = nv_memory_alloc,
    .memory_free = nv_memory_free,
    .program_build = nv_program_build,
    .program_get_binary = nv_program_get_binary,
    .program_destroy = nv_program_destroy,
    .kernel_create = nv_kernel_create,
    .kernel_set_allocations = nv_kernel_set_allocations,
    .kernel_destroy = nv_kernel_destroy,
    .stream_create = nv_stream_create,
    .stream_destroy = nv_stream_destroy,
    .stream_launch = nv_stream_launch,
    .stream_copy = nv_stream_copy,
    .stream_fill = nv_stream_fill,
    .stream_mark = nv_stream_mark,
    .stream_wait_event = nv_stream_wait_event,
    .stream_flush = nv_stream_flush,
    .stream_finish = nv_stream_finish,
    .event_wait = nv_event_wait,
    .event_query = nv_event_query,
    .event_get_times = nv_event_get_times,
    .event_destroy = nv_event_destroy,
    .program_get_log = nv_program_get_log,
    .device_get_free_memory = nv_device_get_free_memory,
    .native_get = nv_native_get,
    .native_describe = nv_native_describe,
    .context_import = nv_context_import,
    .stream_import = nv_stream_import,
    .event_import = nv_event_import,
    .device_identify = nv_device_identify,
    .graph_create = nv_graph_create,
    .stream_run_graph = nv_stream_run_graph,
    .graph_destroy = nv_graph_destroy,
};

whr_status whr_plugin_init(const whr_plugin_host *host, const whr_plugin **out_plugin) {
  whr_status status = whr_plugin_check_host(host);
  if (status != WHR_OK) return status;
  nv_host = host;
  if (!table.device_count) status = nv_discover(&table);
  if (status == WHR_OK) *out_plugin = &table;
  return status;
}
