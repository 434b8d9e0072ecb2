// The raw OpenCL twin of startup.cpp, on the first device. It loads the binary in the file that it
// is given; if there is no such file, it builds from source and saves the binary there.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 64, MAX_BINARY = 16 << 20 };

static unsigned char binary[MAX_BINARY];

static void require(int holds, const char *what) {
  if (holds) return;
  (void)fprintf(stderr, "cannot %s\n", what);
  exit(1);
}

static void save(cl_program program, const char *path) {
  size_t size = 0;
  require(!clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) &&
              size <= MAX_BINARY &&
              !clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *),
                                (void *)(unsigned char *[]){binary}, NULL),
          "fetch the binary");
  FILE *file = fopen(path, "wb");
  require(file && fwrite(binary, 1, size, file) == size && fclose(file) == 0, "save the binary");
}

static cl_program build(cl_context context, cl_device_id device, const char *path) {
  const char *source = "kernel void line(global int *values, int slope, int base) {"
                       "  values[get_global_id(0)] = slope * (int)get_global_id(0) + base; }";
  FILE *file = fopen(path, "rb");
  size_t size = file ? fread(binary, 1, MAX_BINARY, file) : 0;
  if (file) (void)fclose(file);
  cl_program program =
      size ? clCreateProgramWithBinary(context, 1, &device, &size,
                                       (const unsigned char *[]){binary}, NULL, NULL)
           : clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  require(!clBuildProgram(program, 1, &device, "", NULL, NULL), "build");
  if (!size) save(program, path);
  return program;
}

int main(int argc, char **argv) {
  require(argc == 2, "run without the name of a file for the binary");
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  require(!clGetPlatformIDs(1, &platform, NULL) &&
              !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL),
          "find a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  int *values =
      clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, COUNT * sizeof(int), 0);
  require(values != NULL, "allocate fine-grained shared memory");

  cl_kernel kernel = clCreateKernel(build(context, device, argv[1]), "line", NULL);
  int slope = 3, base = 4, wrong = 0;
  require(!clSetKernelArgSVMPointer(kernel, 0, values) &&
              !clSetKernelArg(kernel, 1, sizeof slope, &slope) &&
              !clSetKernelArg(kernel, 2, sizeof base, &base) &&
              !clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, &(size_t){1}, 0,
                                      NULL, NULL) &&
              !clFinish(queue),
          "launch");
  for (int i = 0; i < COUNT; i++) wrong += values[i] != slope * i + base;
  return wrong;
}
