// Fails the calls that a test asks to have fail, before the other checks or the driver see them.
#include "strict.h"

#include "faults/hook.h"

static cl_icd_dispatch checked;
static usm_calls checked_usm;

static cl_int code_at(const char *call) {
  static const cl_int codes[] = {[FAULT_HOST_MEMORY] = CL_OUT_OF_HOST_MEMORY,
                                 [FAULT_DEVICE_MEMORY] = CL_MEM_OBJECT_ALLOCATION_FAILURE,
                                 [FAULT_REFUSAL] = CL_INVALID_OPERATION};
  return codes[fault_at(call)];
}

// Short names for the parameters, so that each call takes a line or two.
typedef cl_command_queue queue;
#define WAITS cl_uint n, const cl_event *waits, cl_event *event
#define QUESTION cl_uint what, size_t room, void *value, size_t *size
#define DEVICES cl_uint count, const cl_device_id *devices
typedef void(CL_CALLBACK *built)(cl_program, void *);

// Each is X(table, call, (parameters), arguments...).
#define GIVE_CODES(X)                                                                              \
  X(checked, clBuildProgram, (cl_program p, DEVICES, const char *o, built f, void *u), p, count,   \
    devices, o, f, u)                                                                              \
  X(checked, clCompileProgram,                                                                     \
    (cl_program p, DEVICES, const char *o, cl_uint n, const cl_program *h, const char **names,     \
     built f, void *u),                                                                            \
    p, count, devices, o, n, h, names, f, u)                                                       \
  X(checked, clGetProgramInfo, (cl_program p, QUESTION), p, what, room, value, size)               \
  X(checked, clGetProgramBuildInfo, (cl_program p, cl_device_id d, QUESTION), p, d, what, room,    \
    value, size)                                                                                   \
  X(checked, clGetKernelInfo, (cl_kernel k, QUESTION), k, what, room, value, size)                 \
  X(checked, clGetKernelWorkGroupInfo, (cl_kernel k, cl_device_id d, QUESTION), k, d, what, room,  \
    value, size)                                                                                   \
  X(checked, clGetEventInfo, (cl_event e, QUESTION), e, what, room, value, size)                   \
  X(checked, clGetEventProfilingInfo, (cl_event e, QUESTION), e, what, room, value, size)          \
  X(checked, clEnqueueSVMMemcpy,                                                                   \
    (queue q, cl_bool b, void *to, const void *from, size_t size, WAITS), q, b, to, from, size, n, \
    waits, event)                                                                                  \
  X(checked, clEnqueueSVMMemFill,                                                                  \
    (queue q, void *to, const void *p, size_t each, size_t size, WAITS), q, to, p, each, size, n,  \
    waits, event)                                                                                  \
  X(checked, clEnqueueMarkerWithWaitList, (queue q, WAITS), q, n, waits, event)                    \
  X(checked, clEnqueueBarrierWithWaitList, (queue q, WAITS), q, n, waits, event)                   \
  X(checked, clFlush, (queue q), q)                                                                \
  X(checked, clFinish, (queue q), q)                                                               \
  X(checked, clWaitForEvents, (cl_uint n, const cl_event *events), n, events)                      \
  X(checked_usm, clEnqueueMemcpyINTEL,                                                             \
    (queue q, cl_bool b, void *to, const void *from, size_t size, WAITS), q, b, to, from, size, n, \
    waits, event)                                                                                  \
  X(checked_usm, clEnqueueMemFillINTEL,                                                            \
    (queue q, void *to, const void *p, size_t each, size_t size, WAITS), q, to, p, each, size, n,  \
    waits, event)

#define STEPS_OF_A_LAUNCH(X)                                                                       \
  X(checked, clSetKernelArg, (cl_kernel k, cl_uint i, size_t size, const void *v), k, i, size, v)  \
  X(checked, clSetKernelArgSVMPointer, (cl_kernel k, cl_uint i, const void *v), k, i, v)           \
  X(checked, clSetKernelExecInfo, (cl_kernel k, cl_uint what, size_t size, const void *v), k,      \
    what, size, v)                                                                                 \
  X(checked, clEnqueueNDRangeKernel,                                                               \
    (queue q, cl_kernel k, cl_uint d, const size_t *o, const size_t *g, const size_t *l, WAITS),   \
    q, k, d, o, g, l, n, waits, event)                                                             \
  X(checked_usm, clSetKernelArgMemPointerINTEL, (cl_kernel k, cl_uint i, const void *v), k, i, v)

#define BLOCK const cl_mem_properties_intel *p, size_t size, cl_uint align, cl_int *error
#define GIVE_OBJECTS(X)                                                                            \
  X(checked, clCreateContext,                                                                      \
    (const cl_context_properties *p, DEVICES,                                                      \
     void(CL_CALLBACK * f)(const char *, const void *, size_t, void *), void *u, cl_int *error),   \
    p, count, devices, f, u, error)                                                                \
  X(checked, clCreateCommandQueueWithProperties,                                                   \
    (cl_context c, cl_device_id d, const cl_queue_properties *p, cl_int *error), c, d, p, error)   \
  X(checked, clCreateProgramWithSource,                                                            \
    (cl_context c, cl_uint n, const char **texts, const size_t *sizes, cl_int *error), c, n,       \
    texts, sizes, error)                                                                           \
  X(checked, clCreateProgramWithIL, (cl_context c, const void *il, size_t size, cl_int *error), c, \
    il, size, error)                                                                               \
  X(checked, clCreateProgramWithBinary,                                                            \
    (cl_context c, DEVICES, const size_t *sizes, const unsigned char **data, cl_int *each,         \
     cl_int *error),                                                                               \
    c, count, devices, sizes, data, each, error)                                                   \
  X(checked, clLinkProgram,                                                                        \
    (cl_context c, DEVICES, const char *o, cl_uint n, const cl_program *p, built f, void *u,       \
     cl_int *error),                                                                               \
    c, count, devices, o, n, p, f, u, error)                                                       \
  X(checked, clCreateKernel, (cl_program p, const char *name, cl_int *error), p, name, error)      \
  X(checked_usm, clHostMemAllocINTEL, (cl_context c, BLOCK), c, p, size, align, error)             \
  X(checked_usm, clDeviceMemAllocINTEL, (cl_context c, cl_device_id d, BLOCK), c, d, p, size,      \
    align, error)                                                                                  \
  X(checked_usm, clSharedMemAllocINTEL, (cl_context c, cl_device_id d, BLOCK), c, d, p, size,      \
    align, error)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a parameter list
#define DEFINE_CODE(table, call, parameters, ...)                                                  \
  static cl_int CL_API_CALL faulty_##call parameters {                                             \
    cl_int code = code_at(#call);                                                                  \
    return code ? code : table.call(__VA_ARGS__);                                                  \
  }
#define DEFINE_STEP(table, call, parameters, ...)                                                  \
  static cl_int CL_API_CALL faulty_##call parameters {                                             \
    cl_int code = code_at(#call);                                                                  \
    if (code) kernel_give_up(k);                                                                   \
    return code ? code : table.call(__VA_ARGS__);                                                  \
  }
#define DEFINE_OBJECT(table, call, parameters, ...)                                                \
  static void *CL_API_CALL faulty_##call parameters {                                              \
    cl_int code = code_at(#call);                                                                  \
    if (code && error) *error = code;                                                              \
    return code ? NULL : table.call(__VA_ARGS__);                                                  \
  }
GIVE_CODES(DEFINE_CODE)
STEPS_OF_A_LAUNCH(DEFINE_STEP)
GIVE_OBJECTS(DEFINE_OBJECT)

static void *CL_API_CALL faulty_svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size,
                                          cl_uint alignment) {
  return code_at("clSVMAlloc") ? NULL : checked.clSVMAlloc(context, flags, size, alignment);
}

void wrap_faults(cl_icd_dispatch *table) {
  if (!whr_test_fault) return;
  checked = *table;
  checked_usm = strict_usm;
  cl_icd_dispatch *over_checked = table;
  usm_calls *over_checked_usm = &strict_usm;
#define INSTALL(below, call, ...) over_##below->call = (__typeof__(below.call))faulty_##call;
  GIVE_CODES(INSTALL)
  STEPS_OF_A_LAUNCH(INSTALL)
  GIVE_OBJECTS(INSTALL)
  table->clSVMAlloc = faulty_svm_alloc;
}
// NOLINTEND(bugprone-macro-parentheses)
