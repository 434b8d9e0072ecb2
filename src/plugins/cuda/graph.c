#include "graph.h"

#include "kernel.h"
#include "transfer.h"

#include <stdlib.h>
#include <string.h>

struct whr_plugin_graph {
  CUgraphExec handle;
  const nv_site *site;
};

/// Where the next node goes.
typedef struct spot {
  nv_site *site;
  CUgraph graph;
  CUgraphNode *deps; ///< with room for one at least
  size_t dep_count;
} spot;

// The parts of a split launch follow each other.
static whr_status add_launch(spot at, const whr_plugin_node *node, CUgraphNode *out_node) {
  WHR_TRY(nv_kernel_plan(node->kernel, node->range, node->args));
  do {
    CUresult result =
        nv.cuGraphAddKernelNode(out_node, at.graph, at.deps, at.dep_count, &node->kernel->launch);
    if (result != CUDA_SUCCESS) return nv_kernel_fail(node->kernel, "cuGraphAddKernelNode", result);
    at.deps[0] = *out_node;
    at.dep_count = 1;
  } while (nv_kernel_next_part(node->kernel));
  return WHR_OK;
}

static whr_status add_copy(spot at, const whr_plugin_node *node, CUgraphNode *out_node) {
  if (!nv.concurrent_managed && (nv_memory_kind(node->source) == WHR_MEMORY_SHARED ||
                                 nv_memory_kind(node->destination) == WHR_MEMORY_SHARED))
    return nv_fail(WHR_ERROR_UNSUPPORTED,
                   "a GPU of this machine lacks concurrent managed access, so "
                   "a CUDA graph cannot copy shared memory by its unified address");
  const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .srcDevice = (uintptr_t)node->source,
                              .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .dstDevice = (uintptr_t)node->destination,
                              .WidthInBytes = node->size,
                              .Height = 1,
                              .Depth = 1};
  return NV_CHECK(cuGraphAddMemcpyNode, out_node, at.graph, at.deps, at.dep_count, &copy,
                  at.site->handle);
}

static whr_status add_fill(spot at, const whr_plugin_node *node, CUgraphNode *out_node) {
  size_t period = nv_fill_period(node->source, node->pattern_size);
  if (period > 4) {
    nv_wide_fill wide;
    WHR_TRY(nv_wide_fill_plan(at.site, node->destination, node->source, period, node->size, &wide));
    return NV_CHECK(cuGraphAddKernelNode, out_node, at.graph, at.deps, at.dep_count, &wide.launch);
  }
  CUDA_MEMSET_NODE_PARAMS fill = {.dst = (uintptr_t)node->destination,
                                  .elementSize = (unsigned)period,
                                  .width = node->size / period,
                                  .height = 1};
  memcpy(&fill.value, node->source, period);
  return NV_CHECK(cuGraphAddMemsetNode, out_node, at.graph, at.deps, at.dep_count, &fill,
                  at.site->handle);
}

static whr_status add_node(spot at, const whr_plugin_node *node, CUgraphNode *out_node) {
  switch (node->kind) {
  case WHR_PLUGIN_NODE_LAUNCH: return add_launch(at, node, out_node);
  case WHR_PLUGIN_NODE_COPY: return add_copy(at, node, out_node);
  case WHR_PLUGIN_NODE_FILL: return add_fill(at, node, out_node);
  case WHR_PLUGIN_NODE_EMPTY:
    return NV_CHECK(cuGraphAddEmptyNode, out_node, at.graph, at.deps, at.dep_count);
  }
  return nv_fail(WHR_ERROR_UNSUPPORTED, "a graph has a node of kind %d", (int)node->kind);
}

// `made` has room for each node twice: its handle, and a list of dependencies.
static whr_status instantiate(nv_site *site, const whr_plugin_graph_desc *desc, CUgraphNode *made,
                              CUgraphExec *out_handle) {
  NV_ENTER(site->handle);
  spot at = {.site = site, .deps = made + desc->node_count};
  NV_TRY(cuGraphCreate, &at.graph, 0);
  whr_status status = WHR_OK;
  for (size_t n = 0; n < desc->node_count && status == WHR_OK; n++) {
    const whr_plugin_node *node = whr_plugin_node_at(desc, n);
    at.dep_count = node->dep_count;
    for (size_t i = 0; i < node->dep_count; i++) at.deps[i] = made[node->deps[i]];
    status = add_node(at, node, &made[n]);
  }
  if (status == WHR_OK) status = NV_CHECK(cuGraphInstantiateWithFlags, out_handle, at.graph, 0);
  NV_RELEASE(cuGraphDestroy, at.graph);
  return status;
}

whr_status nv_graph_create(whr_plugin_context *context, whr_plugin_device *device,
                           const whr_plugin_graph_desc *desc, whr_plugin_graph **out_graph) {
  nv_site *site = nv_site_of(context, device);
  whr_plugin_graph *graph = malloc(sizeof *graph);
  CUgraphNode *made = calloc(desc->node_count, 2 * sizeof(CUgraphNode));
  whr_status status =
      graph && made ? instantiate(site, desc, made, &graph->handle) : nv_out_of_memory("a graph");
  free(made);
  if (status != WHR_OK) {
    free(graph);
    return status;
  }
  graph->site = site;
  *out_graph = graph;
  return WHR_OK;
}

whr_status nv_stream_run_graph(whr_plugin_stream *stream, whr_plugin_graph *graph,
                               whr_plugin_event **out_event) {
  NV_ENTER(stream->context);
  WHR_TRY(nv_command_begin(stream, out_event));
  return nv_command_end(stream, NV_CHECK(cuGraphLaunch, graph->handle, stream->handle), out_event);
}

void nv_graph_destroy(whr_plugin_graph *graph) {
  NV_ENTER(graph->site->handle);
  NV_RELEASE(cuGraphExecDestroy, graph->handle);
  free(graph);
}
