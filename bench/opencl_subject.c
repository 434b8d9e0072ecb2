#include "bench_add.h"
#include "image/fatbin.h"
#include "subject.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) ((call) == CL_SUCCESS ? (void)0 : bench_fail(#call, "OpenCL failed"))

typedef struct opencl_subject {
  bench_subject base;
  bench_style style;
  cl_command_queue queue;
  cl_kernel kernel;
  void *counter;
  clEnqueueMemcpyINTEL_fn copy; // SVM's has the same signature
} opencl_subject;

static void launch(bench_subject *base, int count) {
  const opencl_subject *subject = (opencl_subject *)base;
  const size_t one = 1;
  for (int i = 0; i < count; i++) {
    int a = i + 1, b = i;
    cl_event event = NULL;
    CHECK(clSetKernelArg(subject->kernel, 1, sizeof a, &a));
    CHECK(clSetKernelArg(subject->kernel, 2, sizeof b, &b));
    CHECK(clEnqueueNDRangeKernel(subject->queue, subject->kernel, 1, NULL, &one, &one, 0, NULL,
                                 subject->style == BENCH_PLAIN ? NULL : &event));
    if (subject->style == BENCH_ROUNDTRIP) CHECK(clWaitForEvents(1, &event));
    if (event) CHECK(clReleaseEvent(event));
  }
}

static void wait_all(bench_subject *base) { CHECK(clFinish(((opencl_subject *)base)->queue)); }

static long total(bench_subject *base) {
  const opencl_subject *subject = (opencl_subject *)base;
  int count = 0;
  CHECK(subject->copy(subject->queue, CL_TRUE, &count, subject->counter, sizeof count, 0, 0, 0));
  return count;
}

static cl_device_id find_device(const char *name, cl_platform_id *out_platform) {
  enum { MOST = 16 };
  cl_platform_id platforms[MOST];
  cl_uint platform_count = 0;
  CHECK(clGetPlatformIDs(MOST, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < MOST; p++) {
    cl_device_id devices[MOST];
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count)) continue;
    for (cl_uint d = 0; d < count && d < MOST; d++) {
      char found[256] = "";
      CHECK(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof found, found, NULL));
      *out_platform = platforms[p];
      if (strstr(found, name)) return devices[d];
    }
  }
  bench_fail(name, "OpenCL does not have this device");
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

static void bind_counter(opencl_subject *subject, cl_platform_id platform, cl_context context,
                         cl_device_id device) {
#define FIND(name) (name##_fn) clGetExtensionFunctionAddressForPlatform(platform, #name)
  clDeviceMemAllocINTEL_fn allocate = FIND(clDeviceMemAllocINTEL);
  clSetKernelArgMemPointerINTEL_fn set =
      allocate ? FIND(clSetKernelArgMemPointerINTEL) : clSetKernelArgSVMPointer;
  subject->copy = allocate ? FIND(clEnqueueMemcpyINTEL) : clEnqueueSVMMemcpy;
  subject->counter = allocate ? allocate(context, device, NULL, sizeof(int), 0, NULL)
                              : clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof(int), 0);
  CHECK(subject->copy(subject->queue, CL_TRUE, subject->counter, &(int){0}, sizeof(int), 0, 0, 0));
  CHECK(set(subject->kernel, 0, subject->counter));
}

bench_subject *bench_opencl(whr_device *device, bench_style style) {
  whr_device_info info = {.struct_size = sizeof info};
  BENCH_CHECK(whr_device_get_info(device, &info));
  if (strcmp(info.backend, "opencl") != 0) bench_fail(info.name, "it is no OpenCL device");
  cl_platform_id platform;
  cl_device_id id = find_device(info.name, &platform);
  cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
  opencl_subject *subject = calloc(1, sizeof *subject);
  if (!subject) bench_fail("set-up", "out of memory");
  *subject = (opencl_subject){
      .base = {launch, wait_all, total},
      .style = style,
      .queue = clCreateCommandQueueWithProperties(context, id, NULL, NULL),
      .kernel = clCreateKernel(create_program(context, id, info.formats), "add", NULL)};
  bind_counter(subject, platform, context, id);
  return &subject->base;
}
