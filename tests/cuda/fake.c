#include "fake.h"

#include "faults/hook.h"
#include "mock/unseen.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are cuda.h's own

fake_state fake;

typedef enum kind { CONTEXT, MEMORY, STREAM, EVENT, LINK, MODULE, GRAPH } kind;

typedef struct work {
  void (*function)(void *argument); // else a copy, or with no source a fill
  void *destination;
  const void *source;
  size_t size, width;
  uint32_t value;
  struct work *next;
} work;

typedef struct object {
  kind kind;
  struct object *context;
  CUdevice device;
  char *block; // of memory, before it is aligned
  char *bytes; // of memory; a link's log
  size_t size; // of memory; a function's dynamic shared memory
  CUmemorytype type;
  bool managed, busy, timed;
  work *work;            // of a stream or a graph, oldest first
  struct object *stream; // that an event was recorded in
  struct object *next;
} object;

static object *objects, primaries[2] = {{.device = 0}, {.device = 1}};
static _Thread_local object *stack[8];
static _Thread_local size_t depth;

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; // guards all but the stack

static int lock(void) {
  unseen_begin();
  return pthread_mutex_lock(&mutex);
}

static void unlock(const int *unused) {
  (void)unused;
  pthread_mutex_unlock(&mutex);
  unseen_end();
}

#define LOCKED __attribute__((cleanup(unlock))) const int locked = lock()

static CUresult swept_failure(const char *call) {
  fault planned = fault_at(call);
  return !planned                   ? CUDA_SUCCESS
         : planned == FAULT_REFUSAL ? CUDA_ERROR_UNKNOWN
                                    : CUDA_ERROR_OUT_OF_MEMORY;
}

#define ENTER()                                                                                    \
  LOCKED;                                                                                          \
  CUresult swept = swept_failure(__func__);                                                        \
  if (swept) return swept

static CUresult violate(const char *call, const char *what) {
  (void)fprintf(stderr, "fake CUDA violation: %s: %s\n", call, what);
  fake.violations++;
  return CUDA_ERROR_INVALID_VALUE;
}

static CUresult planned_failure(const char *call) {
  if (!fake.failing || strncmp(call, fake.failing, strlen(fake.failing)) != 0) return CUDA_SUCCESS;
  if (fake.successes-- > 0) return CUDA_SUCCESS;
  fake.failing = NULL;
  return fake.failure;
}

static object *current(void) { return depth ? stack[depth - 1] : NULL; }

static bool is_live(const void *handle, kind wanted) {
  const object *each = objects;
  while (each && each != handle) each = each->next;
  return each && each->kind == wanted;
}

#define NEED(condition)                                                                            \
  if (!(condition)) return violate(__func__, "expected " #condition)
#define MAY_FAIL()                                                                                 \
  if (planned_failure(__func__)) return fake.failure
#define IN_CONTEXT()                                                                               \
  NEED(current());                                                                                 \
  MAY_FAIL()
#define OURS(handle, wanted)                                                                       \
  NEED(is_live(handle, wanted) && ((object *)(handle))->context == current())
#define ON_STREAM(stream)                                                                          \
  OURS(stream, STREAM);                                                                            \
  if (fake.lost) return CUDA_ERROR_ILLEGAL_ADDRESS;                                                \
  MAY_FAIL()

static void *zeroed(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) abort();
  return memory;
}

static void *create(kind made) {
  object *new = zeroed(sizeof *new);
  *new = (object){.kind = made, .context = current(), .next = objects};
  fake.objects++;
  return objects = new;
}

static void drop_work(object *owner) {
  for (work *next; owner->work; owner->work = next) {
    next = owner->work->next;
    free(owner->work);
  }
}

static CUresult destroy(void *handle) {
  object **link = &objects, *doomed = handle;
  while (*link != doomed) link = &(*link)->next;
  *link = doomed->next;
  drop_work(doomed);
  free(doomed);
  fake.objects--;
  return CUDA_SUCCESS;
}

static CUresult add_work(void *to, work added) {
  unseen_submitted(&objects);
  work **end = &((object *)to)->work;
  while (*end) end = &(*end)->next;
  *end = memcpy(zeroed(sizeof added), &added, sizeof added);
  (*end)->next = NULL;
  ((object *)to)->busy = true;
  return CUDA_SUCCESS;
}

static CUresult run(object *stream) {
  for (const work *each = stream->work; each && !fake.lost; each = each->next) {
    if (each->function) each->function(each->destination);
    if (each->source) memcpy(each->destination, each->source, each->size);
    for (size_t at = 0; each->width && at < each->size; at += each->width)
      memcpy((char *)each->destination + at, &each->value, each->width);
  }
  drop_work(stream);
  stream->busy = false;
  unseen_finished(&objects);
  return fake.lost ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

// ---- Devices and contexts

CUresult cuInit(unsigned flags) {
  ENTER();
  NEED(flags == 0);
  return planned_failure(__func__);
}
CUresult cuDriverGetVersion(int *version) {
  ENTER();
  return *version = 12040, CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int *count) {
  ENTER();
  return *count = 2, CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER();
  return *device = ordinal, CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult result, const char **name) {
  LOCKED;
  *name = result == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
          : result == CUDA_ERROR_NO_DEVICE     ? "CUDA_ERROR_NO_DEVICE"
                                               : "CUDA_ERROR_OTHER";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ENTER();
  return snprintf(name, (size_t)size, "Fake GPU %d", device) < 0;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  ENTER();
  return memset(uuid, device + 1, sizeof *uuid), CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *size, CUdevice device) {
  ENTER();
  return *size = (size_t)(device + 1) << 30, CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  ENTER();
  NEED(device == 0 || device == 1);
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = 9; break;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: *value = 1024; break;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: *value = 64; break;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: *value = INT32_MAX; break;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: *value = UINT16_MAX; break;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = FAKE_MAX_SHARED; break;
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: *value = device; break;
  default: *value = 1;
  }
  return CUDA_SUCCESS;
}

CUcontext fake_context(CUdevice device) {
  LOCKED;
  object *context = create(CONTEXT);
  context->device = device;
  return (CUcontext)context;
}

CUresult cuCtxDestroy(CUcontext context) {
  ENTER();
  NEED(is_live(context, CONTEXT));
  return destroy(context);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER();
  MAY_FAIL();
  fake.retains[device]++;
  return *context = (CUcontext)&primaries[device], CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER();
  NEED(fake.retains[device] > 0);
  return fake.retains[device]--, CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  LOCKED;
  return *context = (CUcontext)current(), CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  ENTER();
  IN_CONTEXT();
  return *device = current()->device, CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  LOCKED;
  NEED(depth < 8 && (is_live(context, CONTEXT) || fake.retains[((object *)context)->device]));
  fake.pushes++;
  return stack[depth++] = (object *)context, CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  LOCKED;
  NEED(depth);
  return *context = (CUcontext)stack[--depth], CUDA_SUCCESS;
}

// ---- Memory

enum { ALIGNMENT = 256 };

static CUresult allocate(void *out_pointer, size_t size, CUmemorytype type, bool managed) {
  object *memory = create(MEMORY);
  memory->block = zeroed((memory->size = size) + ALIGNMENT);
  memory->bytes = memory->block + (-(uintptr_t)memory->block & (ALIGNMENT - 1));
  memory->type = type;
  memory->managed = managed;
  return memcpy(out_pointer, (void *)&memory->bytes, sizeof(void *)), CUDA_SUCCESS;
}

static object *memory_at(uintptr_t address) {
  object *each = objects;
  while (each && !(each->kind == MEMORY && address - (uintptr_t)each->bytes < each->size))
    each = each->next;
  return each;
}

static CUresult deallocate(uintptr_t address, CUmemorytype type) {
  object *memory = memory_at(address);
  NEED(current() && memory && memory->type == type && (uintptr_t)memory->bytes == address);
  free(memory->block);
  return destroy(memory);
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t size) {
  ENTER();
  IN_CONTEXT();
  return allocate(pointer, size, CU_MEMORYTYPE_DEVICE, false);
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t size, unsigned flags) {
  ENTER();
  IN_CONTEXT();
  return allocate(pointer, size, CU_MEMORYTYPE_DEVICE, flags == CU_MEM_ATTACH_GLOBAL);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  ENTER();
  IN_CONTEXT();
  NEED(flags & CU_MEMHOSTALLOC_PORTABLE);
  return allocate((void *)pointer, size, CU_MEMORYTYPE_HOST, false);
}

CUresult cuMemFree(CUdeviceptr pointer) {
  ENTER();
  return deallocate(pointer, CU_MEMORYTYPE_DEVICE);
}
CUresult cuMemFreeHost(void *pointer) {
  ENTER();
  return deallocate((uintptr_t)pointer, CU_MEMORYTYPE_HOST);
}

CUresult cuMemGetInfo(size_t *free_size, size_t *total) {
  ENTER();
  IN_CONTEXT();
  return cuDeviceTotalMem(total, current()->device), *free_size = *total / 2, CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *wanted, void **values,
                                CUdeviceptr pointer) {
  ENTER();
  const object *memory = memory_at(pointer);
  for (unsigned i = 0; i < count; i++)
    *(unsigned *)values[i] = !memory                                        ? 0
                             : wanted[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED ? memory->managed
                                                                            : memory->type;
  return CUDA_SUCCESS;
}

// As the manual has it: which copies wait on the calling thread, and which read their source early.
CUresult cuMemcpyAsync(CUdeviceptr destination, CUdeviceptr source, size_t size, CUstream stream) {
  ENTER();
  ON_STREAM(stream);
  const object *to = memory_at(destination), *from = memory_at(source);
  bool to_device = to && to->type == CU_MEMORYTYPE_DEVICE;
  work copy = {.destination = (void *)destination, .source = (void *)source, .size = size};
  if (to && from && (to_device || from->type == CU_MEMORYTYPE_DEVICE))
    return add_work(stream, copy);
  bool busy = ((object *)stream)->busy, goes_inline = to_device && size <= 64 << 10;
  fake.waits += busy && !goes_inline;
  add_work(stream, copy);
  run((object *)stream);
  return ((object *)stream)->busy = busy && goes_inline, CUDA_SUCCESS;
}

static CUresult add_fill(void *to, CUdeviceptr at, uint32_t value, size_t width, size_t count) {
  NEED(at % width == 0 && memory_at(at) && memory_at(at) == memory_at(at + count * width - 1));
  return add_work(to, (work){NULL, (void *)at, NULL, count * width, width, value, NULL});
}

#define MEMSET(name, type)                                                                         \
  CUresult name(CUdeviceptr at, type value, size_t count, CUstream stream) {                       \
    ENTER();                                                                                       \
    ON_STREAM(stream);                                                                             \
    return add_fill(stream, at, value, sizeof value, count);                                       \
  }
MEMSET(cuMemsetD8Async, unsigned char)
MEMSET(cuMemsetD16Async, unsigned short)
MEMSET(cuMemsetD32Async, unsigned)

// ---- Streams and events

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER();
  IN_CONTEXT();
  NEED(flags == CU_STREAM_NON_BLOCKING);
  return *stream = create(STREAM), CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER();
  OURS(stream, STREAM);
  NEED(fake.lost || !((object *)stream)->busy);
  return destroy(stream);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  ENTER();
  NEED(is_live(stream, STREAM));
  return *context = (CUcontext)((object *)stream)->context, CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  ENTER();
  if (!stream) return fake.lost ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
  ON_STREAM(stream);
  return ((object *)stream)->busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER();
  OURS(stream, STREAM);
  MAY_FAIL();
  return run((object *)stream);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument) {
  ENTER();
  ON_STREAM(stream);
  return add_work(stream, (work){.function = function, .destination = argument});
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  ENTER();
  IN_CONTEXT();
  *event = create(EVENT);
  return ((object *)*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING), CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER();
  OURS(event, EVENT);
  return destroy(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER();
  OURS(event, EVENT);
  ON_STREAM(stream);
  return ((object *)event)->stream = (object *)stream, CUDA_SUCCESS;
}

static CUresult reach(CUevent event) {
  NEED(is_live(event, EVENT) && ((object *)event)->stream);
  object *stream = ((object *)event)->stream;
  return is_live(stream, STREAM) ? run(stream) : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER();
  MAY_FAIL();
  return reach(event);
}

CUresult cuEventQuery(CUevent event) {
  ENTER();
  MAY_FAIL();
  return reach(event);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER();
  ON_STREAM(stream);
  NEED(flags == 0);
  return reach(event);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent from, CUevent to) {
  ENTER();
  OURS(from, EVENT);
  OURS(to, EVENT);
  NEED(((object *)from)->timed && ((object *)to)->timed);
  NEED(((object *)from)->stream && ((object *)to)->stream);
  return *milliseconds = fake.elapsed, CUDA_SUCCESS;
}

// ---- Code. A module's one function is the module itself.

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *state) {
  ENTER();
  IN_CONTEXT();
  fake.linked[0] = '\0';
  fake.max_registers = 0;
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == CU_JIT_MAX_REGISTERS) fake.max_registers = (unsigned)(uintptr_t)values[i];
    if (fake.log && (options[i] == CU_JIT_ERROR_LOG_BUFFER || options[i] == CU_JIT_INFO_LOG_BUFFER))
      memcpy(values[i], fake.log, strlen(fake.log) + 1);
  }
  return *state = create(LINK), CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void *data, size_t size,
                       const char *name, unsigned count, CUjit_option *options, void **values) {
  ENTER();
  OURS(state, LINK);
  MAY_FAIL();
  NEED(type == CU_JIT_INPUT_PTX && name && !count && !options && !values);
  NEED(size == strlen(data) + 1 && strlen(fake.linked) + size < sizeof fake.linked);
  if (strstr(data, ".ptr .shared") || strstr(data, "%envreg")) return CUDA_ERROR_INVALID_PTX;
  return memcpy(fake.linked + strlen(fake.linked), data, size), CUDA_SUCCESS;
}

CUresult cuLinkComplete(CUlinkState state, void **cubin, size_t *size) {
  ENTER();
  OURS(state, LINK);
  MAY_FAIL();
  return *cubin = fake.linked, *size = strlen(fake.linked) + 1, CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState state) {
  ENTER();
  OURS(state, LINK);
  return destroy(state);
}

CUresult cuModuleLoadData(CUmodule *module, const void *code) {
  ENTER();
  IN_CONTEXT();
  NEED(code);
  *module = create(MODULE);
  return ((object *)*module)->size = (48 << 10) - FAKE_STATIC_SHARED, CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER();
  OURS(module, MODULE);
  return destroy(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER();
  OURS(module, MODULE);
  MAY_FAIL();
  return *function = (CUfunction)module, *name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
  ENTER();
  OURS(function, MODULE);
  MAY_FAIL();
  *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
           : which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES   ? FAKE_STATIC_SHARED
                                                            : 16;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  ENTER();
  OURS(function, MODULE);
  NEED(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  NEED(value + FAKE_STATIC_SHARED <= FAKE_MAX_SHARED);
  return ((object *)function)->size = (size_t)value, CUDA_SUCCESS;
}

static CUresult add_launch(void *to, const CUDA_KERNEL_NODE_PARAMS *launch) {
  const object *function = (object *)launch->func;
  NEED(is_live(function, MODULE) && function->context == ((object *)to)->context);
  NEED(launch->gridDimX - 1 < INT32_MAX && launch->gridDimY - 1 < UINT16_MAX &&
       launch->gridDimZ - 1 < UINT16_MAX);
  NEED(launch->blockDimX * launch->blockDimY * launch->blockDimZ - 1 < 1024);
  NEED(launch->blockDimZ <= 64 && launch->sharedMemBytes <= function->size);
  if (fake.on_launch) fake.on_launch(launch);
  return ((object *)to)->busy = true, CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned local_x,
                        unsigned local_y, unsigned local_z, unsigned shared, CUstream stream,
                        void **params, void **extra) {
  ENTER();
  NEED(is_live(stream, STREAM) && !extra);
  if (fake.launch_needs_context && ((object *)stream)->context != current())
    return current() ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_INVALID_CONTEXT;
  if (fake.lost) return CUDA_ERROR_ILLEGAL_ADDRESS;
  MAY_FAIL();
  return add_launch(stream, &(CUDA_KERNEL_NODE_PARAMS){function, x, y, z, local_x, local_y, local_z,
                                                       shared, .kernelParams = params});
}

// ---- Graphs. A node is a number, and the work runs in the order in which it was added.

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  ENTER();
  IN_CONTEXT();
  NEED(flags == 0);
  return *graph = create(GRAPH), CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *deps,
                             size_t count) {
  ENTER();
  OURS(graph, GRAPH);
  size_t *nodes = &((object *)graph)->size;
  for (size_t i = 0; i < count; i++) NEED((uintptr_t)deps[i] - 1 < *nodes);
  fake.graph_edges += (int)count;
  return *node = (CUgraphNode)++ * nodes, CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *deps,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *launch) {
  ENTER();
  MAY_FAIL();
  CUresult result = cuGraphAddEmptyNode(node, graph, deps, count);
  return result ? result : add_launch(graph, launch);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *deps,
                              size_t count, const CUDA_MEMCPY3D *copy, CUcontext context) {
  ENTER();
  NEED((object *)context == current() && copy->Height == 1 && copy->Depth == 1);
  const object *from = memory_at(copy->srcDevice), *to = memory_at(copy->dstDevice);
  NEED(!(from && from->managed && copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED));
  NEED(!(to && to->managed && copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED));
  CUresult result = cuGraphAddEmptyNode(node, graph, deps, count);
  if (result) return result;
  return add_work(
      graph,
      (work){.destination = (void *)copy->dstDevice, (void *)copy->srcDevice, copy->WidthInBytes});
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *deps,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *fill,
                              CUcontext context) {
  ENTER();
  NEED((object *)context == current() && fill->height == 1 && fill->elementSize <= 4);
  CUresult result = cuGraphAddEmptyNode(node, graph, deps, count);
  if (result) return result;
  return add_fill(graph, fill->dst, fill->value, fill->elementSize, fill->width);
}

static CUresult add_all(void *to, const object *graph) {
  for (const work *each = graph->work; each; each = each->next) add_work(to, *each);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags) {
  ENTER();
  OURS(graph, GRAPH);
  MAY_FAIL();
  NEED(flags == 0);
  return add_all(*exec = create(GRAPH), (object *)graph);
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  ENTER();
  OURS(exec, GRAPH);
  ON_STREAM(stream);
  return add_all(stream, (object *)exec);
}

CUresult cuGraphDestroy(CUgraph graph) {
  ENTER();
  OURS(graph, GRAPH);
  return destroy(graph);
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
  ENTER();
  return cuGraphDestroy((CUgraph)exec);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
