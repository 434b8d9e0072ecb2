#include "graph.h"

#include "query.h"
#include "wait.h"

#include <stdlib.h>
#include <string.h>

// cl_khr_command_buffer 1.0. Older headers declare its drafts, which differ.
typedef struct buffer_calls {
  void *(CL_API_CALL *create)(cl_uint queue_count, const cl_command_queue *queues,
                              const cl_ulong *properties, cl_int *out_code);
  cl_int(CL_API_CALL *launch)(void *buffer, cl_command_queue queue, const cl_ulong *properties,
                              cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint wait_count,
                              const cl_uint *waits, cl_uint *out_point, void **out_command);
  cl_int(CL_API_CALL *finalize)(void *buffer);
  cl_int(CL_API_CALL *enqueue)(cl_uint queue_count, cl_command_queue *queues, void *buffer,
                               cl_uint wait_count, const cl_event *waits, cl_event *out_event);
  cl_int(CL_API_CALL *release)(void *buffer);
} buffer_calls;

struct whr_plugin_graph {
  buffer_calls calls;
  cl_command_queue queue; ///< in order; a buffer must be made for one, and may run on another
  void *buffer;
};

static bool has_extension(const whr_plugin_device *device) {
  size_t count;
  cl_name_version *all = ocl_query_array(&(ocl_query){.device = device->id},
                                         CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof *all, &count);
  bool found = false;
  for (size_t i = 0; i < count; i++)
    found |=
        strcmp(all[i].name, "cl_khr_command_buffer") == 0 && CL_VERSION_MAJOR(all[i].version) == 1;
  free(all);
  return found;
}

static bool find_calls(const whr_plugin_device *device, buffer_calls *calls) {
#define FIND(field, name)                                                                          \
  (calls->field = (__typeof__(calls->field))clGetExtensionFunctionAddressForPlatform(              \
       device->platform->id, #name))
  return FIND(create, clCreateCommandBufferKHR) && FIND(launch, clCommandNDRangeKernelKHR) &&
         FIND(finalize, clFinalizeCommandBufferKHR) && FIND(enqueue, clEnqueueCommandBufferKHR) &&
         FIND(release, clReleaseCommandBufferKHR);
}

// The extension has no copies or fills of unified shared memory.
static bool has_only_launches(const whr_plugin_graph_desc *desc) {
  for (size_t n = 0; n < desc->node_count; n++)
    if (whr_plugin_node_at(desc, n)->kind > WHR_PLUGIN_NODE_LAUNCH) return false;
  return true;
}

// Each launch follows the one before, since one kernel keeps all the cores busy.
static whr_status record(whr_plugin_graph *graph, const whr_plugin_graph_desc *desc) {
  cl_int code;
  graph->buffer = graph->calls.create(1, &graph->queue, NULL, &code);
  if (code != CL_SUCCESS)
    return ocl_fail_as(WHR_ERROR_UNSUPPORTED, "clCreateCommandBufferKHR", code);
  cl_uint point = 0;
  for (size_t n = 0; n < desc->node_count; n++) {
    const whr_plugin_node *node = whr_plugin_node_at(desc, n);
    if (node->kind == WHR_PLUGIN_NODE_EMPTY) continue;
    cl_kernel kernel;
    const size_t *local;
    whr_status status = ocl_kernel_prepare(node, &kernel, &local);
    if (status != WHR_OK) return status;
    const cl_uint previous = point;
    code = graph->calls.launch(graph->buffer, NULL, NULL, kernel, node->range->dimensions,
                               node->range->offset, node->range->global, local, n != 0,
                               n ? &previous : NULL, &point, NULL);
    // Some kernels, such as those that print, can be launched and not recorded.
    if (code != CL_SUCCESS)
      return ocl_fail_as(WHR_ERROR_UNSUPPORTED, "clCommandNDRangeKernelKHR", code);
  }
  code = graph->calls.finalize(graph->buffer);
  return code == CL_SUCCESS ? WHR_OK : ocl_fail("clFinalizeCommandBufferKHR", code);
}

whr_status ocl_graph_create(whr_plugin_context *context, whr_plugin_device *device,
                            const whr_plugin_graph_desc *desc, whr_plugin_graph **out_graph) {
  buffer_calls calls;
  // Of the drivers with the extension, only Intel's CPU runtime gains by it. PoCL loses.
  if (!device->borrows_waiters || !has_only_launches(desc) || !has_extension(device) ||
      !find_calls(device, &calls))
    return ocl_host->fail(WHR_ERROR_UNSUPPORTED, "a command buffer would not serve this graph");
  whr_plugin_graph *graph = malloc(sizeof *graph);
  if (!graph) return ocl_fail_memory("a graph");
  cl_int code;
  *graph =
      (whr_plugin_graph){.calls = calls,
                         .queue = clCreateCommandQueueWithProperties(
                             context->handle, ocl_context_target(context, device), NULL, &code)};
  whr_status status = code == CL_SUCCESS ? record(graph, desc)
                                         : ocl_fail("clCreateCommandQueueWithProperties", code);
  if (status == WHR_OK)
    *out_graph = graph;
  else
    ocl_graph_destroy(graph);
  return status;
}

whr_status ocl_stream_run_graph(whr_plugin_stream *stream, whr_plugin_graph *graph,
                                whr_plugin_event **out_event) {
  cl_command_queue_properties properties = 0;
  clGetCommandQueueInfo(stream->queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  if (properties)
    return ocl_host->fail(WHR_ERROR_UNSUPPORTED, "the queue is not like the command buffer's");
  whr_status status = ocl_command_begin(stream);
  if (status != WHR_OK) return status;
  cl_int code =
      graph->calls.enqueue(1, &stream->queue, graph->buffer, 0, NULL, (cl_event *)out_event);
  return ocl_command_result(stream, "clEnqueueCommandBufferKHR", code, out_event);
}

void ocl_graph_destroy(whr_plugin_graph *graph) {
  if (graph->buffer) graph->calls.release(graph->buffer);
  if (graph->queue) clReleaseCommandQueue(graph->queue);
  free(graph);
}
