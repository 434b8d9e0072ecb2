// A graph of launches is one command buffer, where that has been measured to be faster.
#ifndef WHR_OPENCL_GRAPH_H
#define WHR_OPENCL_GRAPH_H

#include "opencl.h"

whr_status ocl_graph_create(whr_plugin_context *context, whr_plugin_device *device,
                            const whr_plugin_graph_desc *desc, whr_plugin_graph **out_graph);
whr_status ocl_stream_run_graph(whr_plugin_stream *stream, whr_plugin_graph *graph,
                                whr_plugin_event **out_event);
void ocl_graph_destroy(whr_plugin_graph *graph);

/// In kernel.c. Sets a launch's arguments, and gives what the driver's call then takes.
whr_status ocl_kernel_prepare(const whr_plugin_node *launch, cl_kernel *out_handle,
                              const size_t **out_local);

#endif
