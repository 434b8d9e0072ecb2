// Each check of the strict layer fires on the fault, and is silent on the correct program.
#include <CL/cl_ext.h>
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, CL_SUCCESS)
#define USM(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static const char *source = "typedef struct { global int *pointer; } closure;\n"
                            "kernel void direct(global int *out) { *out = 1; }\n"
                            "kernel void captured(closure c) { *c.pointer = 2; }\n"
                            "kernel void chased(global closure *c) { *c->pointer = 3; }\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_command_queue queue, other_queue;
static cl_kernel kernel; ///< of the current test, or NULL
static int *svm;         ///< coarse-grained; of the current test, or NULL once it has freed it
static int report, real_stderr;

static void open_context(void) {
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  assert_non_null(context);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  other_queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static int start_group(void **state) {
  (void)state;
  open_context();
  return clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL);
}

static int end_group(void **state) {
  (void)state;
  return clReleaseProgram(program) | clReleaseCommandQueue(queue) |
         clReleaseCommandQueue(other_queue) | clReleaseContext(context);
}

static int *alloc_svm(void) {
  int *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
  assert_non_null(memory);
  return memory;
}

static int start_test(void **state) {
  (void)state;
  real_stderr = dup(STDERR_FILENO);
  report = memfd_create("report", 0);
  svm = alloc_svm();
  return real_stderr < 0 || report < 0 || dup2(report, STDERR_FILENO) < 0;
}

/// What the layer has printed since the last call.
static const char *take_report(void) {
  static char text[4096];
  ssize_t size = pread(report, text, sizeof text - 1, 0);
  text[size > 0 ? size : 0] = '\0';
  assert_int_equal(ftruncate(report, 0), 0);
  assert_int_equal(lseek(report, 0, SEEK_SET), 0);
  return text;
}

static int end_test(void **state) {
  (void)state;
  clFinish(queue);
  clFinish(other_queue);
  if (kernel) clReleaseKernel(kernel);
  kernel = NULL;
  clSVMFree(context, svm);
  const char *rest = take_report();
  dup2(real_stderr, STDERR_FILENO);
  close(real_stderr);
  close(report);
  fputs(rest, stderr);
  return *rest != '\0';
}

static void expect_silence(void) { assert_string_equal(take_report(), ""); }

static void expect_violation(const char *words) {
  const char *text = take_report();
  if (!strstr(text, "strict OpenCL violation: ") || !strstr(text, words))
    fail_msg("expected '%s' in: %s", words, text);
}

static void use_kernel(const char *name) {
  kernel = clCreateKernel(program, name, NULL);
  assert_non_null(kernel);
}

static cl_int launch(void) {
  const size_t one = 1;
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
}

static void run(void) {
  OK(launch());
  OK(clFinish(queue));
}

static void list(void *pointer) {
  OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointer, &pointer));
}

static cl_event fill(void *memory) {
  cl_event event;
  OK(clEnqueueSVMMemFill(queue, memory, &(int){7}, sizeof(int), 64, 0, NULL, &event));
  return event;
}

static void free_svm(void) {
  clSVMFree(context, svm);
  svm = NULL;
}

static void captured_usm_pointer_needs_the_flag_of_its_kind(void **state) {
  (void)state;
  const cl_bool yes = CL_TRUE;
  void *memory = USM(clDeviceMemAllocINTEL)(context, device, NULL, 64, 0, NULL);
  use_kernel("captured");
  OK(clSetKernelArg(kernel, 0, sizeof memory, &memory));
  OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, sizeof yes, &yes));
  run();
  expect_violation("no indirect-access flag");
  OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes,
                         &yes));
  run();
  OK(USM(clMemFreeINTEL)(context, memory));
}

static void captured_svm_pointer_must_be_listed(void **state) {
  (void)state;
  int *inner = svm + 3;
  use_kernel("captured");
  OK(clSetKernelArg(kernel, 0, sizeof inner, &inner));
  run();
  expect_violation("no SVM_PTRS entry");
  list(svm);
  run();
}

static void pointer_read_from_memory_must_be_listed(void **state) {
  (void)state;
  use_kernel("chased");
  OK(clSetKernelArgSVMPointer(kernel, 0, svm));
  int *target = alloc_svm();
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, svm, &target, sizeof target, 0, NULL, NULL));
  list(target);
  run();
  expect_silence();
  list(svm);
  run();
  expect_violation("a kernel that was not told of it");
  clSVMFree(context, target);
}

static void list_must_not_name_freed_memory(void **state) {
  (void)state;
  int *extra = alloc_svm();
  use_kernel("direct");
  OK(clSetKernelArgSVMPointer(kernel, 0, svm));
  list(extra);
  run();
  clSVMFree(context, extra);
  expect_silence();
  assert_int_not_equal(launch(), CL_SUCCESS);
  expect_violation("SVM_PTRS list names");
}

static void argument_must_be_set_again_after_a_free(void **state) {
  (void)state;
  use_kernel("direct");
  OK(clSetKernelArgSVMPointer(kernel, 0, svm));
  free_svm();
  svm = alloc_svm();
  assert_int_not_equal(launch(), CL_SUCCESS);
  expect_violation("pointer argument names");
  OK(clSetKernelArgSVMPointer(kernel, 0, svm));
  run();
}

static void pointer_argument_must_be_in_an_allocation(void **state) {
  use_kernel("direct");
  OK(clSetKernelArgSVMPointer(kernel, 0, NULL));
  OK(clSetKernelArgSVMPointer(kernel, 0, (char *)svm + 64));
  expect_silence();
  OK(clSetKernelArgSVMPointer(kernel, 0, state));
  expect_violation("in no allocation");
}

static void host_must_not_touch_device_memory(void **state) {
  (void)state;
  volatile int *memory = USM(clDeviceMemAllocINTEL)(context, device, NULL, 64, 0, NULL);
  *memory = 1;
  expect_violation("access to device memory");
  OK(USM(clMemFreeINTEL)(context, (void *)memory));

  OK(clReleaseEvent(fill(svm)));
  OK(clFinish(queue));
  expect_silence();
  assert_int_equal(*(volatile int *)svm, 7);
  expect_violation("access to device memory");
}

static void waiting_from_another_queue_needs_a_flush(void **state) {
  (void)state;
  cl_event event = fill(svm);
  OK(clEnqueueBarrierWithWaitList(queue, 1, &event, NULL));
  expect_silence();
  OK(clEnqueueBarrierWithWaitList(other_queue, 1, &event, NULL));
  expect_violation("another queue waits");
  OK(clFlush(queue));
  OK(clEnqueueBarrierWithWaitList(other_queue, 1, &event, NULL));
  OK(clReleaseEvent(event));
}

static void polling_needs_a_flush(void **state) {
  (void)state;
  cl_int status;
  cl_event event = fill(svm);
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  expect_violation("the host polls");
  OK(clFlush(queue));
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  OK(clReleaseEvent(event));
}

static void memory_must_not_be_freed_until_its_commands_are_seen_to_finish(void **state) {
  (void)state;
  cl_event event = fill(svm);
  clSVMFree(context, svm);
  expect_violation("a command in flight");
  OK(clFlush(queue));
  OK(clEnqueueBarrierWithWaitList(other_queue, 1, &event, NULL));
  OK(clReleaseEvent(event));
  OK(clFinish(other_queue));
  free_svm();
}

static void memory_must_be_freed_once(void **state) {
  (void)state;
  int *freed = svm;
  free_svm();
  expect_silence();
  clSVMFree(context, freed);
  expect_violation("not a live allocation");
}

static void copy_must_stay_in_its_allocation(void **state) {
  (void)state;
  char host[64];
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, host, svm + 1, sizeof host, 0, NULL, NULL));
  expect_violation("runs past its allocation");
}

static void handle_must_be_released_once(void **state) {
  (void)state;
  cl_event event = fill(svm);
  OK(clRetainEvent(event));
  OK(clReleaseEvent(event));
  OK(clReleaseEvent(event));
  expect_silence();
  assert_int_equal(clReleaseEvent(event), CL_INVALID_EVENT);
  expect_violation("not a live event");
}

static void *set_and_launch(void *unused) {
  (void)unused;
  return clSetKernelArgSVMPointer(kernel, 0, svm) == CL_SUCCESS && launch() == CL_SUCCESS ? svm
                                                                                          : NULL;
}

static void launch_from_another_thread(void) {
  pthread_t thread;
  void *result;
  assert_int_equal(pthread_create(&thread, NULL, set_and_launch, NULL), 0);
  assert_int_equal(pthread_join(thread, &result), 0);
  assert_non_null(result);
}

static void kernel_belongs_to_one_thread_from_set_to_enqueue(void **state) {
  (void)state;
  use_kernel("direct");
  assert_non_null(set_and_launch(NULL));
  launch_from_another_thread();
  expect_silence();
  OK(clSetKernelArgSVMPointer(kernel, 0, svm));
  launch_from_another_thread();
  expect_violation("two threads");
}

static int leak(void) {
  open_context();
  OK(clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL));
  use_kernel("direct");
  svm = alloc_svm();
  fill(svm);
  return clFinish(queue);
}

static void leaks_are_reported_at_exit(void **state) {
  (void)state;
  pid_t child;
  int status;
  char *arguments[] = {"strict_test", "leak", NULL};
  assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  const char *text = take_report();
  const char *leaked[] = {"1 context", "2 queue", "1 program", "1 kernel", "1 event", "1 alloc"};
  for (size_t i = 0; i < sizeof leaked / sizeof *leaked; i++)
    if (!strstr(text, leaked[i])) fail_msg("expected '%s' in: %s", leaked[i], text);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_test, end_test)

static void discrete_device_reads_pageable_memory_at_the_call(void **state) {
  (void)state;
  int value = 1;
  // A long fill holds the copy back, so a driver that read late would see the 2.
  const size_t size = 32 << 20;
  int *large = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
  OK(clEnqueueSVMMemFill(queue, large, &(int){7}, sizeof(int), size, 0, NULL, NULL));
  OK(clEnqueueSVMMemcpy(queue, CL_FALSE, svm, &value, sizeof value, 0, NULL, NULL));
  value = 2;
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, &value, svm, sizeof value, 0, NULL, NULL));
  assert_int_equal(value, 1);
  clSVMFree(context, large);
}

static void discrete_device_refuses_what_nvidia_refuses(void **state) {
  (void)state;
  cl_int code;
  assert_null(USM(clDeviceMemAllocINTEL));
  assert_null(clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0));
  assert_null(clCreateProgramWithIL(context, source, 4, &code));
  assert_int_equal(code, CL_INVALID_OPERATION);
  use_kernel("direct");
  assert_int_equal(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, &svm),
                   CL_INVALID_VALUE);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "leak") == 0) return leak();
  const struct CMUnitTest discrete[] = {
      TEST(discrete_device_reads_pageable_memory_at_the_call),
      TEST(discrete_device_refuses_what_nvidia_refuses),
  };
  if (getenv("STRICT_OPENCL_PERSONALITY"))
    return cmocka_run_group_tests(discrete, start_group, end_group);

  const struct CMUnitTest checks[] = {
      TEST(captured_usm_pointer_needs_the_flag_of_its_kind),
      TEST(captured_svm_pointer_must_be_listed),
      TEST(pointer_read_from_memory_must_be_listed),
      TEST(list_must_not_name_freed_memory),
      TEST(argument_must_be_set_again_after_a_free),
      TEST(pointer_argument_must_be_in_an_allocation),
      TEST(host_must_not_touch_device_memory),
      TEST(waiting_from_another_queue_needs_a_flush),
      TEST(polling_needs_a_flush),
      TEST(memory_must_not_be_freed_until_its_commands_are_seen_to_finish),
      TEST(memory_must_be_freed_once),
      TEST(copy_must_stay_in_its_allocation),
      TEST(handle_must_be_released_once),
      TEST(kernel_belongs_to_one_thread_from_set_to_enqueue),
      TEST(leaks_are_reported_at_exit),
  };
  return cmocka_run_group_tests(checks, start_group, end_group);
}
