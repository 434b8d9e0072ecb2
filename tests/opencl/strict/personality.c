// Makes a CPU driver describe itself as a discrete GPU.
#include "strict.h"

personality strict_personality;

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info parameter,
                                          size_t capacity, void *out_value, size_t *out_size) {
  switch (parameter) {
  case CL_DEVICE_TYPE: ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
  case CL_DEVICE_NAME: ANSWER_TEXT("Discrete test device");
  case CL_DEVICE_EXTENSIONS:
    ANSWER_TEXT("cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics");
  case CL_DEVICE_IL_VERSION: ANSWER_TEXT("");
  case CL_DEVICE_MAX_NUM_SUB_GROUPS: ANSWER(cl_uint, 0);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: ANSWER(size_t, 1024, 1024, 64);
  case CL_DEVICE_LOCAL_MEM_SIZE: ANSWER(cl_ulong, 48 << 10);
  case CL_DEVICE_SVM_CAPABILITIES:
    ANSWER(cl_device_svm_capabilities,
           strict_personality == PERSONALITY_DISCRETE ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0);
  default: return driver.clGetDeviceInfo(device, parameter, capacity, out_value, out_size);
  }
}

static cl_program CL_API_CALL refuse_il(cl_context context, const void *il, size_t size,
                                        cl_int *code) {
  (void)context, (void)il, (void)size;
  if (code) *code = CL_INVALID_OPERATION;
  return NULL;
}

void wrap_personality(cl_icd_dispatch *table) {
  const char *name = getenv("STRICT_OPENCL_PERSONALITY");
  if (!name) return;
  if (strcmp(name, "discrete") == 0) {
    strict_personality = PERSONALITY_DISCRETE;
  } else if (strcmp(name, "no-svm") == 0) {
    strict_personality = PERSONALITY_NO_SVM;
  } else {
    violation("STRICT_OPENCL_PERSONALITY is '%s', not discrete or no-svm", name);
    return;
  }
  table->clGetDeviceInfo = get_device_info;
  table->clCreateProgramWithIL = refuse_il;
}
