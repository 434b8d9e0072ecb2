// What a context with a queue and a launch leaves behind. With the argument "raw" it measures the
// same in plain OpenCL instead, for comparison.
#include "model/footprint.h"
#include "runtime/support.h"

#include <CL/cl.h>

static whr_kernel *stamp;

static void cycle(void) {
  station at = open_station(0, 1);
  OK(launch_stamp(&at, stamp, 0));
  assert_int_equal(read_slot(&at, 0), 7);
  close_station(&at);
}

DEFINE_TEST(dropped_context_leaves_at_most_16_kib) {
  stamp = new_stamped(7, false, "stamp");
  footprint_expect_small("a context in C", cycle);
  whr_kernel_release(stamp);
}

static void raw_cycle(void) {
  const char *source = "kernel void k(global int *p) { *p = 7; }";
  cl_platform_id platform;
  cl_device_id device;
  assert_int_equal(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
  assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  int *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof *memory, 0), result = 0;
  clSetKernelArgSVMPointer(kernel, 0, memory);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
  clEnqueueSVMMemcpy(queue, CL_TRUE, &result, memory, sizeof result, 0, NULL, NULL);
  assert_int_equal(result, 7);
  clSVMFree(context, memory);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "raw") == 0) {
    footprint_of("a context in plain OpenCL", raw_cycle);
    return 0;
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test(dropped_context_leaves_at_most_16_kib)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
