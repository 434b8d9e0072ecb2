// The driver is opened at run time, so that the benchmark also starts where there is none.
#include "subject.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

#define SPELL(name) #name
#define FIND(name) ((__typeof__(name) *)find(SPELL(name)))
#define CHECK(call) ((call) == CUDA_SUCCESS ? (void)0 : bench_fail(#call, "CUDA failed"))

// add.cl as nvcc would have it.
static const char add_ptx[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry add(.param .u64 p, .param .u32 a, .param .u32 b) {\n"
    "  .reg .u64 %p; .reg .u32 %a, %b, %sum;\n"
    "  mov.u32 %a, %ctaid.x; mov.u32 %b, %ntid.x; mov.u32 %sum, %tid.x;\n"
    "  mad.lo.u32 %sum, %a, %b, %sum; ld.param.u64 %p, [p]; mad.wide.u32 %p, %sum, 4, %p;\n"
    "  ld.param.u32 %a, [a]; ld.param.u32 %b, [b];\n"
    "  ld.global.u32 %sum, [%p]; sub.u32 %a, %a, %b; add.u32 %sum, %sum, %a;\n"
    "  st.global.u32 [%p], %sum; ret;\n"
    "}\n";

typedef struct cuda_subject {
  bench_subject base;
  bench_style style;
  CUcontext context;
  CUstream stream;
  CUfunction add;
  CUevent event;
  CUgraphExec graph;
  CUdeviceptr counter;
  long allocations;
} cuda_subject;

static void *find(const char *name) {
  static void *library;
  if (!library) library = dlopen("libcuda.so.1", RTLD_NOW);
  void *function = library ? dlsym(library, name) : NULL;
  if (!function) bench_fail(name, "NVIDIA's driver does not have it");
  return function;
}

static struct {
  __typeof__(cuCtxSetCurrent) *set_current;
  __typeof__(cuLaunchKernel) *launch;
  __typeof__(cuEventRecord) *record;
  __typeof__(cuEventSynchronize) *await;
  __typeof__(cuGraphLaunch) *replay;
  __typeof__(cuMemAlloc) *allocate;
  __typeof__(cuMemFree) *free;
  __typeof__(cuStreamSynchronize) *finish;
} cu;

static inline void launch_one(cuda_subject *subject, int i) {
  int a = i + 1, b = i;
  void *params[] = {&subject->counter, &a, &b};
  CHECK(cu.launch(subject->add, 1, 1, 1, 1, 1, 1, 0, subject->stream, params, NULL));
  if (subject->style != BENCH_PLAIN) CHECK(cu.record(subject->event, subject->stream));
  if (subject->style == BENCH_ROUNDTRIP) CHECK(cu.await(subject->event));
}

// The context is current from here to the wait. The other subjects run with none, as most Wherry
// programs do.
static void launch(bench_subject *base, int count) {
  cuda_subject *subject = (cuda_subject *)base;
  CHECK(cu.set_current(subject->context));
  if (subject->style == BENCH_GRAPH) {
    for (int i = 0; i < count; i += BENCH_GRAPH_SIZE)
      CHECK(cu.replay(subject->graph, subject->stream));
  } else if (subject->style == BENCH_ALLOCATE) {
    for (int i = 0; i < count; i++, subject->allocations++) {
      CUdeviceptr block;
      CHECK(cu.allocate(&block, BENCH_BLOCK_SIZE));
      CHECK(cu.free(block));
    }
  } else {
    for (int i = 0; i < count; i++) launch_one(subject, i);
  }
}

static void wait_all(bench_subject *base) {
  CHECK(cu.finish(((cuda_subject *)base)->stream));
  CHECK(cu.set_current(NULL));
}

static long total(bench_subject *base) {
  const cuda_subject *subject = (cuda_subject *)base;
  int count = 0;
  CHECK(cu.set_current(subject->context));
  CHECK(FIND(cuMemcpyDtoH)(&count, subject->counter, sizeof count));
  CHECK(cu.set_current(NULL));
  return count + subject->allocations;
}

static void build_graph(cuda_subject *subject) {
  CUgraph graph;
  CUgraphNode node = NULL;
  CHECK(FIND(cuGraphCreate)(&graph, 0));
  for (int i = 0; i < BENCH_GRAPH_SIZE; i++) {
    CUgraphNode previous = node;
    const CUDA_KERNEL_NODE_PARAMS one = {
        subject->add,
        1,
        1,
        1,
        1,
        1,
        1,
        .kernelParams = (void *[]){&subject->counter, &(int){i + 1}, &i}};
    CHECK(FIND(cuGraphAddKernelNode)(&node, graph, &previous, i != 0, &one));
  }
  CHECK(FIND(cuGraphInstantiateWithFlags)(&subject->graph, graph, 0));
  CHECK(FIND(cuGraphDestroy)(graph));
}

bench_subject *bench_cuda(whr_device *device, bench_style style, int programs, int hot,
                          int contexts) {
  if (hot * contexts != 1) bench_fail("set-up", "raw CUDA has one context and one hot kernel");
  cu = (__typeof__(cu)){FIND(cuCtxSetCurrent),    FIND(cuLaunchKernel),     FIND(cuEventRecord),
                        FIND(cuEventSynchronize), FIND(cuGraphLaunch),      FIND(cuMemAlloc),
                        FIND(cuMemFree),          FIND(cuStreamSynchronize)};
  cuda_subject *subject = calloc(1, sizeof *subject);
  if (!subject) bench_fail("set-up", "out of memory");
  *subject = (cuda_subject){.base = {launch, wait_all, total}, style};
  void *handle;
  BENCH_CHECK(whr_device_get_native(device, 0, &handle));
  CHECK(FIND(cuDevicePrimaryCtxRetain)(&subject->context, (CUdevice)(intptr_t)handle));
  CHECK(cu.set_current(subject->context));
  CHECK(FIND(cuStreamCreate)(&subject->stream, CU_STREAM_NON_BLOCKING));
  CHECK(FIND(cuEventCreate)(&subject->event, CU_EVENT_DISABLE_TIMING));
  CHECK(cu.allocate(&subject->counter, sizeof(int)));
  CHECK(FIND(cuMemsetD32Async)(subject->counter, 0, 1, subject->stream));
  for (int p = 0; p < programs; p++) {
    CUmodule module;
    CHECK(FIND(cuModuleLoadData)(&module, add_ptx));
    CHECK(FIND(cuModuleGetFunction)(&subject->add, module, "add"));
  }
  if (style == BENCH_GRAPH) build_graph(subject);
  wait_all(&subject->base);
  return &subject->base;
}
