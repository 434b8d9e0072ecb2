// The raw OpenCL twin of submit.cpp, on the first device, with the same batches and output. As a
// SYCL submit must, each launch sets all its arguments and yields an event.
#include "measured.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) check(call, #call)

typedef enum mode { INORDER, OOO, BUFFER, ROUNDTRIP, ALLOC, MODE_COUNT } mode;
static const char *const mode_names[MODE_COUNT] = {"inorder", "ooo", "buffer", "roundtrip",
                                                   "alloc"};

typedef struct twin {
  mode mode;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_event last;
  cl_mem buffer;
  void *block;
  __typeof__(clDeviceMemAllocINTEL) *allocate;
  __typeof__(clMemBlockingFreeINTEL) *free;
  __typeof__(clSetKernelArgMemPointerINTEL) *set_pointer;
  __typeof__(clEnqueueMemcpyINTEL) *copy;
} twin;

static inline void check(cl_int status, const char *what) {
  if (status == CL_SUCCESS) return;
  (void)fprintf(stderr, "wherry-bench-submit-opencl: %s failed with %d\n", what, status);
  exit(1);
}

static void *load(cl_platform_id platform, const char *name) {
  void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
  check(function ? CL_SUCCESS : CL_INVALID_OPERATION, name);
  return function;
}

static void operate(twin *raw, int i) {
  const size_t one = 1;
  const int a = i + 1, b = i;
  cl_event event;
  if (raw->mode == ALLOC) {
    CHECK(raw->free(raw->context, raw->allocate(raw->context, raw->device, NULL, 4096, 0, NULL)));
    return;
  }
  CHECK(raw->mode == BUFFER ? clSetKernelArg(raw->kernel, 0, sizeof(cl_mem), (void *)&raw->buffer)
                            : raw->set_pointer(raw->kernel, 0, raw->block));
  CHECK(clSetKernelArg(raw->kernel, 1, sizeof a, &a));
  CHECK(clSetKernelArg(raw->kernel, 2, sizeof b, &b));
  CHECK(clEnqueueNDRangeKernel(raw->queue, raw->kernel, 1, NULL, &one, &one, raw->last != NULL,
                               raw->last ? &raw->last : NULL, &event));
  if (raw->mode == ROUNDTRIP) CHECK(clWaitForEvents(1, &event));
  if (raw->mode == OOO || raw->mode == BUFFER) {
    if (raw->last) CHECK(clReleaseEvent(raw->last));
    raw->last = event;
  } else {
    CHECK(clReleaseEvent(event));
  }
}

__attribute__((noinline)) void bench_measured(twin *raw) {
  for (int i = 0; i < BENCH_BATCH; i++) operate(raw, i);
}

static void set_up(twin *raw) {
  const char *source =
      "kernel void add(global int *p, int a, int b) { p[get_global_id(0)] += a - b; }";
  cl_platform_id platform;
  cl_int status;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &raw->device, NULL));
  raw->allocate = load(platform, "clDeviceMemAllocINTEL");
  raw->free = load(platform, "clMemBlockingFreeINTEL");
  raw->set_pointer = load(platform, "clSetKernelArgMemPointerINTEL");
  raw->copy = load(platform, "clEnqueueMemcpyINTEL");
  raw->context = clCreateContext(NULL, 1, &raw->device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_program program = clCreateProgramWithSource(raw->context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 1, &raw->device, "", NULL, NULL));
  raw->kernel = clCreateKernel(program, "add", &status);
  check(status, "clCreateKernel");
}

static void begin(twin *raw) {
  const cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES,
                                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_int status, zero = 0;
  raw->queue = clCreateCommandQueueWithProperties(
      raw->context, raw->device, raw->mode == OOO || raw->mode == BUFFER ? unordered : NULL,
      &status);
  check(status, "clCreateCommandQueueWithProperties");
  raw->buffer = clCreateBuffer(raw->context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, &status);
  check(status, "clCreateBuffer");
  raw->block = raw->allocate(raw->context, raw->device, NULL, sizeof zero, 0, NULL);
  CHECK(raw->copy(raw->queue, CL_TRUE, raw->block, &zero, sizeof zero, 0, NULL, NULL));
}

static int total(const twin *raw) {
  int sum = 0;
  CHECK(raw->mode == BUFFER
            ? clEnqueueReadBuffer(raw->queue, raw->buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL,
                                  NULL)
            : raw->copy(raw->queue, CL_TRUE, &sum, raw->block, sizeof sum, 0, NULL, NULL));
  return sum;
}

enum { MAX_BATCHES = 100000 };

static void run(twin raw, long batches) {
  static double submit[MAX_BATCHES];
  begin(&raw);
  for (long batch = -BENCH_WARM_UP; batch < batches; batch++) {
    if (batch == 0) {
      CALLGRIND_START_INSTRUMENTATION;
    }
    double before = bench_nanoseconds(CLOCK_MONOTONIC);
    bench_measured(&raw);
    if (batch >= 0) submit[batch] = (bench_nanoseconds(CLOCK_MONOTONIC) - before) / BENCH_BATCH;
    CHECK(clFinish(raw.queue));
  }
  CALLGRIND_DUMP_STATS;
  CALLGRIND_STOP_INSTRUMENTATION;
  if (total(&raw) != (raw.mode == ALLOC ? 0 : (BENCH_WARM_UP + batches) * BENCH_BATCH)) {
    (void)fputs("wherry-bench-submit-opencl: the result is wrong\n", stderr);
    exit(1);
  }
  if (raw.last) CHECK(clReleaseEvent(raw.last));
  CHECK(raw.free(raw.context, raw.block));
  CHECK(clReleaseMemObject(raw.buffer));
  CHECK(clReleaseCommandQueue(raw.queue));
  qsort(submit, (size_t)batches, sizeof *submit, bench_by_value);
  printf("submit %.1f ns\n", submit[batches / 2]);
}

static _Noreturn void usage(void) {
  (void)fputs("usage: wherry-bench-submit-opencl CASE..., where each is\n"
              "inorder|ooo|buffer|roundtrip|alloc batches=NUMBER\n",
              stderr);
  exit(2);
}

int main(int argc, char **argv) {
  static const char prefix[] = "batches=";
  twin raw = {0};
  if (argc < 3 || argc % 2 == 0) usage();
  set_up(&raw);
  for (char **word = argv + 1; *word; word += 2) {
    for (raw.mode = 0; strcmp(mode_names[raw.mode], word[0]) != 0;)
      if (++raw.mode == MODE_COUNT) usage();
    if (strncmp(word[1], prefix, strlen(prefix)) != 0) usage();
    char *end;
    long batches = strtol(word[1] + strlen(prefix), &end, 10);
    if (*end || batches < 1 || batches > MAX_BATCHES) usage();
    run(raw, batches);
  }
  return 0;
}
