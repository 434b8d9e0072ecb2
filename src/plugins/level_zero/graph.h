// A graph is a closed command list, which a command queue of its own runs.
//
// A list must not be executed again while it is in flight, and a submit must not wait. So a graph
// keeps a few copies of its list, and declines a run when all of them are busy.
#ifndef WHERRY_LEVEL_ZERO_GRAPH_H
#define WHERRY_LEVEL_ZERO_GRAPH_H

#include "context.h"

whr_status lz_graph_create(whr_plugin_context *context, whr_plugin_device *device,
                           const whr_plugin_graph_desc *desc, whr_plugin_graph **out_graph);
whr_status lz_graph_run(whr_plugin_stream *stream, whr_plugin_graph *graph,
                        whr_plugin_event **out_event);
void lz_graph_destroy(whr_plugin_graph *graph);

#endif
