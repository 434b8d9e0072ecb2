#include "bench_add.h"
#include "image/fatbin.h"
#include "subject.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) ((call) == CL_SUCCESS ? (void)0 : bench_fail(#call, "OpenCL failed"))

typedef struct site {
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  void *counter;
} site;

typedef struct opencl_subject {
  bench_subject base;
  bench_style style;
  int contexts, site_count;
  site sites[BENCH_MAX_SITES]; // neighbours are in different contexts
  // NULL without USM. SVM's calls stand in for the other two, whose signatures they share.
  clDeviceMemAllocINTEL_fn allocate;
  clEnqueueMemcpyINTEL_fn copy;
  clSetKernelArgMemPointerINTEL_fn set_pointer;
} opencl_subject;

static inline void launch_at(const site *at, int i, bench_style style) {
  const size_t one = 1;
  int a = i + 1, b = i;
  cl_event event = NULL;
  CHECK(clSetKernelArg(at->kernel, 1, sizeof a, &a));
  CHECK(clSetKernelArg(at->kernel, 2, sizeof b, &b));
  CHECK(clEnqueueNDRangeKernel(at->queue, at->kernel, 1, NULL, &one, &one, 0, NULL,
                               style == BENCH_PLAIN ? NULL : &event));
  if (style == BENCH_ROUNDTRIP) CHECK(clWaitForEvents(1, &event));
  if (event) CHECK(clReleaseEvent(event));
}

static void launch(bench_subject *base, int count) {
  const opencl_subject *subject = (opencl_subject *)base;
  int mask = subject->site_count - 1;
  for (int i = 0; i < count; i++) launch_at(&subject->sites[i & mask], i, subject->style);
}

static void wait_all(bench_subject *base) {
  const opencl_subject *subject = (opencl_subject *)base;
  for (int c = 0; c < subject->contexts; c++) CHECK(clFinish(subject->sites[c].queue));
}

static long total(bench_subject *base) {
  const opencl_subject *subject = (opencl_subject *)base;
  long sum = 0;
  for (const site *at = subject->sites; at < subject->sites + subject->contexts; at++) {
    int count = 0;
    CHECK(subject->copy(at->queue, CL_TRUE, &count, at->counter, sizeof count, 0, NULL, NULL));
    sum += count;
  }
  return sum;
}

// From the variant that Wherry would choose.
static cl_program create_program(cl_context context, cl_device_id device, uint32_t formats) {
  whr_fatbin fatbin;
  BENCH_CHECK(whr_fatbin_read(bench_add, bench_add_size, &fatbin));
  const whr_variant *best = NULL;
  for (const whr_variant *v = fatbin.variants; v < fatbin.variants + fatbin.variant_count; v++)
    if ((formats & v->format) && (!best || v->format < best->format)) best = v;
  if (!best) bench_fail("set-up", "the device takes no variant of add.cl");
  const char *text = best->code;
  const unsigned char *bytes = best->code;
  cl_program program =
      best->format == WHR_FORMAT_SPIRV ? clCreateProgramWithIL(context, bytes, best->size, NULL)
      : best->format == WHR_FORMAT_OPENCL_C
          ? clCreateProgramWithSource(context, 1, &text, NULL, NULL)
          : clCreateProgramWithBinary(context, 1, &device, &best->size, &bytes, NULL, NULL);
  whr_fatbin_free(&fatbin);
  CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
  return program;
}

static void find_pointer_calls(opencl_subject *subject, cl_platform_id platform) {
#define FIND(name) (name##_fn) clGetExtensionFunctionAddressForPlatform(platform, #name)
  subject->allocate = FIND(clDeviceMemAllocINTEL);
  subject->set_pointer =
      subject->allocate ? FIND(clSetKernelArgMemPointerINTEL) : clSetKernelArgSVMPointer;
  subject->copy = subject->allocate ? FIND(clEnqueueMemcpyINTEL) : clEnqueueSVMMemcpy;
}

static site open_context(const opencl_subject *subject, cl_device_id device) {
  site at = {.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
  at.queue = clCreateCommandQueueWithProperties(at.context, device, NULL, NULL);
  at.counter = subject->allocate ? subject->allocate(at.context, device, NULL, sizeof(int), 0, NULL)
                                 : clSVMAlloc(at.context, CL_MEM_READ_WRITE, sizeof(int), 0);
  return at;
}

bench_subject *bench_opencl(whr_device *device, bench_style style, int programs, int hot,
                            int contexts) {
  whr_device_info info = {.struct_size = sizeof info};
  BENCH_CHECK(whr_device_get_info(device, &info));
  if (strcmp(info.backend, "opencl") != 0) bench_fail(info.name, "it is no OpenCL device");
  if (style > BENCH_ROUNDTRIP) bench_fail("set-up", "raw OpenCL has no such case");
  void *platform, *id;
  BENCH_CHECK(whr_platform_get_native(info.platform, &platform));
  BENCH_CHECK(whr_device_get_native(device, 0, &id));
  opencl_subject *subject = calloc(1, sizeof *subject);
  if (!subject) bench_fail("set-up", "out of memory");
  *subject = (opencl_subject){.base = {launch, wait_all, total}, style, contexts, hot * contexts};
  find_pointer_calls(subject, platform);
  for (int c = 0; c < contexts; c++) {
    site at = open_context(subject, id);
    for (int p = 0; p < programs; p++) {
      at.kernel = clCreateKernel(create_program(at.context, id, info.formats), "add", NULL);
      CHECK(subject->set_pointer(at.kernel, 0, at.counter));
      launch_at(&at, 0, BENCH_PLAIN);
      if (p < hot) subject->sites[p * contexts + c] = at;
    }
    CHECK(subject->copy(at.queue, CL_TRUE, at.counter, &(int){0}, sizeof(int), 0, NULL, NULL));
  }
  return &subject->base;
}
