// A graph is one executable CUDA graph.
#ifndef WHR_CUDA_GRAPH_H
#define WHR_CUDA_GRAPH_H

#include "driver.h"

whr_status nv_graph_create(whr_plugin_context *context, whr_plugin_device *device,
                           const whr_plugin_graph_desc *desc, whr_plugin_graph **out_graph);
whr_status nv_stream_run_graph(whr_plugin_stream *stream, whr_plugin_graph *graph,
                               whr_plugin_event **out_event);
void nv_graph_destroy(whr_plugin_graph *graph);

#endif
