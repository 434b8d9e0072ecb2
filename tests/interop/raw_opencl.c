#include "raw.h"

#include <CL/cl_ext.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MUST(call) assert_int_equal(call, CL_SUCCESS)

static cl_device_id device;
static clEnqueueMemcpyINTEL_fn copy_pointers;

static void start(void *platform, void *id) {
  device = id;
  cl_ulong usm = 0;
  clGetDeviceInfo(device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, sizeof usm, &usm, NULL);
  void *extension = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueMemcpyINTEL");
  copy_pointers = usm && extension ? (clEnqueueMemcpyINTEL_fn)extension : clEnqueueSVMMemcpy;
}

static void *made(void *handle) {
  assert_non_null(handle);
  return handle;
}

static void *new_context(void) { return made(clCreateContext(NULL, 1, &device, NULL, NULL, NULL)); }

static void *new_queue(void *context) {
  const cl_queue_properties loose[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
                                       0};
  return made(clCreateCommandQueueWithProperties(context, device, loose, NULL));
}

static void *new_event(void *context) { return made(clCreateUserEvent(context, NULL)); }
static void signal_event(void *event) { MUST(clSetUserEventStatus(event, CL_COMPLETE)); }
static void wait_event(void *event) { MUST(clWaitForEvents(1, &(cl_event){event})); }

static void copy(void *queue, void *destination, const void *source, size_t size) {
  MUST(copy_pointers(queue, CL_FALSE, destination, source, size, 0, NULL, NULL));
}

static void *new_memory(void *context, size_t size) {
  return made(clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL));
}

static void read_memory(void *queue, void *destination, void *memory, size_t size) {
  MUST(clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, size, destination, 0, NULL, NULL));
}

static void write_memory(void *queue, void *memory, const void *source, size_t size) {
  MUST(clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, size, source, 0, NULL, NULL));
}

static void release(whr_native_kind kind, void *handle, void *context) {
  (void)context;
  MUST(kind == WHR_NATIVE_CONTEXT ? clReleaseContext(handle)
       : kind == WHR_NATIVE_QUEUE ? clReleaseCommandQueue(handle)
       : kind == WHR_NATIVE_EVENT ? clReleaseEvent(handle)
                                  : clReleaseMemObject(handle));
}

const raw_driver raw_opencl = {start,        new_context,  new_queue, new_event,
                               signal_event, wait_event,   copy,      new_memory,
                               read_memory,  write_memory, release};
