// Raw launches on NVIDIA's OpenCL, each with an event, as a SYCL submit owes its caller one.
#include "kernels.hpp"

#include <CL/cl.h>

#include <stdexcept>
#include <string>

namespace {

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

cl_device_id find_gpu() {
  constexpr cl_uint most = 16;
  cl_platform_id platforms[most];
  cl_uint count = 0;
  check(clGetPlatformIDs(most, platforms, &count));
  for (cl_uint i = 0; i < count && i < most; i++) {
    cl_device_id device;
    cl_uint vendor = 0;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, nullptr)) continue;
    check(clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, nullptr));
    if (vendor == nvidia_vendor_id) return device;
  }
  throw std::runtime_error("OpenCL has no GPU of NVIDIA's");
}

/// Lasts until the process ends.
struct launcher {
  cl_command_queue queue;
  cl_kernel kernel;

  launcher() {
    const char *source = "kernel void add(global int *count) { count[get_global_id(0)] += 1; }";
    cl_device_id device = find_gpu();
    cl_int status;
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status);
    queue = clCreateCommandQueueWithProperties(context, device, nullptr, &status);
    check(status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
    check(status);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    kernel = clCreateKernel(program, "add", &status);
    check(status);
    void *count = clSVMAlloc(context, CL_MEM_READ_WRITE, launch_items * sizeof(int), 0);
    check(count ? clSetKernelArgSVMPointer(kernel, 0, count) : CL_OUT_OF_RESOURCES);
  }
};

} // namespace

void launch_raw_opencl() {
  static const launcher raw;
  for (int i = 0; i < launch_count; i++) {
    cl_event event;
    check(clEnqueueNDRangeKernel(raw.queue, raw.kernel, 1, nullptr, &launch_items, &launch_items, 0,
                                 nullptr, &event));
    check(clReleaseEvent(event));
  }
  check(clFinish(raw.queue));
}
