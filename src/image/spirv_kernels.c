// What a SPIR-V module needs of a device, and the signatures of its kernels.
#include "image/spirv_module.h"

#include <stdlib.h>
#include <string.h>

static whr_status check_environment(const whr_spirv_module *module) {
  static const char *const advice = "compile OpenCL C or SYCL for spirv64";
  bool has_kernel = false, has_shader = false;
  const uint32_t *model = NULL;
  WHR_SPIRV_EACH(module, at) {
    uint32_t op = whr_spirv_op(at);
    has_kernel |= op == SpvOpCapability && at[1] == SpvCapabilityKernel;
    has_shader |= op == SpvOpEntryPoint && at[1] != SpvExecutionModelKernel;
    if (op == SpvOpMemoryModel) model = at;
  }
  if (has_shader || !model || model[2] != SpvMemoryModelOpenCL)
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "it is a Vulkan or OpenGL shader, not a module of kernels; %s", advice);
  if (model[1] != SpvAddressingModelPhysical64)
    return whr_fail(WHR_ERROR_UNSUPPORTED, "it has %s addresses; %s",
                    model[1] == SpvAddressingModelPhysical32 ? "32-bit" : "logical", advice);
  return has_kernel ? WHR_OK : whr_fail_image("it lacks the Kernel capability");
}

static uint64_t features_of_capability(uint32_t capability) {
  if (capability >= SpvCapabilityGroupNonUniform && capability <= SpvCapabilityGroupNonUniformQuad)
    return WHR_FEATURE_SUB_GROUPS;
  switch (capability) {
  case SpvCapabilityFloat64: return WHR_FEATURE_FP64;
  case SpvCapabilityInt64Atomics: return WHR_FEATURE_ATOMIC64;
  case SpvCapabilityAtomicFloat16AddEXT:
  case SpvCapabilityAtomicFloat32AddEXT:
  case SpvCapabilityAtomicFloat64AddEXT:
  case SpvCapabilityAtomicFloat16MinMaxEXT:
  case SpvCapabilityAtomicFloat32MinMaxEXT:
  case SpvCapabilityAtomicFloat64MinMaxEXT: return WHR_FEATURE_FLOAT_ATOMICS;
  case SpvCapabilitySubgroupDispatch:
  case SpvCapabilitySubgroupBallotKHR:
  case SpvCapabilitySubgroupVoteKHR:
  case SpvCapabilitySubgroupShuffleINTEL:
  case SpvCapabilitySubgroupBufferBlockIOINTEL:
  case SpvCapabilityGroupNonUniformRotateKHR: return WHR_FEATURE_SUB_GROUPS;
  case SpvCapabilityImageBasic:
  case SpvCapabilityImageReadWrite:
  case SpvCapabilityImageMipmap:
  case SpvCapabilityLiteralSampler: return WHR_FEATURE_TEXTURES;
  case SpvCapabilityPipes:
  case SpvCapabilityPipeStorage:
  case SpvCapabilityDeviceEnqueue: return WHR_FEATURE_DEVICE_ENQUEUE;
  default: return 0;
  }
}

// Three capabilities say too little, so there the instructions decide: Groups also covers
// work-groups, and LLVM declares GenericPointer freely and Float16 for a mere vload_half.
static uint64_t features_of(const whr_spirv_module *module, const uint32_t *at) {
  uint32_t op = whr_spirv_op(at);
  if (op == SpvOpCapability) return features_of_capability(at[1]);
  if (op == SpvOpDecorate && at[2] == SpvDecorationBuiltIn && whr_spirv_length(at) > 3 &&
      at[3] >= SpvBuiltInSubgroupSize && at[3] <= SpvBuiltInSubgroupLocalInvocationId)
    return WHR_FEATURE_SUB_GROUPS;
  uint32_t scope = op == SpvOpControlBarrier                     ? at[1]
                   : op >= SpvOpGroupAll && op <= SpvOpGroupSMax ? at[3]
                                                                 : 0;
  if (scope && whr_spirv_constant(module, scope) == SpvScopeSubgroup) return WHR_FEATURE_SUB_GROUPS;
  if (*whr_spirv_operands(at).form != 't') return 0;

  if (whr_spirv_storage(module, at[1]) == SpvStorageClassGeneric)
    return WHR_FEATURE_GENERIC_POINTERS;
  const whr_spirv_def *type = whr_spirv_find(module, at[1]);
  if (type->op == SpvOpTypeVector) type = whr_spirv_find(module, type->words[2]);
  return type->op == SpvOpTypeFloat && type->words[2] == 16 ? WHR_FEATURE_FP16 : 0;
}

static whr_status read_mode(const whr_spirv_module *module, const uint32_t *at) {
  whr_spirv_def *function = whr_spirv_find(module, at[1]);
  uint32_t mode = at[2], length = whr_spirv_length(at);
  if (mode == SpvExecutionModeSubgroupSize) {
    if (length != 4) return whr_fail_image("a SubgroupSize does not have one operand");
    function->required_sub_group = at[3];
  }
  if (mode != SpvExecutionModeLocalSize && mode != SpvExecutionModeLocalSizeId) return WHR_OK;
  if (length != 6) return whr_fail_image("a LocalSize does not have three operands");

  uint32_t sizes[3];
  for (size_t i = 0; i < 3; i++) {
    uint64_t size = at[3 + i];
    if (mode == SpvExecutionModeLocalSizeId) {
      const whr_spirv_def *constant = whr_spirv_find(module, at[3 + i]);
      if (!constant) return whr_fail_image("a LocalSizeId uses an id that is never defined");
      if (constant->op != SpvOpConstant) return WHR_OK; // known only once it is specialized
      size = whr_spirv_constant(module, constant->id);
    }
    if (!size || size > UINT32_MAX) return whr_fail_image("a LocalSize is zero or too large");
    sizes[i] = (uint32_t)size;
  }
  memcpy(function->required_local, sizes, sizeof sizes);
  return WHR_OK;
}

static whr_param classify(const whr_spirv_module *module, const whr_spirv_def *param) {
  const whr_spirv_def *type = whr_spirv_find(module, param->type);
  switch (type->op) {
  case SpvOpTypeBool:
  case SpvOpTypeInt:
  case SpvOpTypeFloat:
  case SpvOpTypeVector:
  case SpvOpTypeArray:
  case SpvOpTypeStruct: return (whr_param){WHR_ARG_VALUE, type->size};
  case SpvOpNop: return (whr_param){0};
  case SpvOpTypePointer:
  case WHR_OP_TYPE_UNTYPED_POINTER: break;
  default: return (whr_param){WHR_PARAM_OPAQUE, 0};
  }
  uint32_t storage = type->words[2];
  if (param->by_value || storage == SpvStorageClassFunction) {
    bool typed = type->op == SpvOpTypePointer;
    return (whr_param){WHR_ARG_VALUE, typed ? whr_spirv_find(module, type->words[3])->size : 0};
  }
  switch (storage) {
  case SpvStorageClassWorkgroup: return (whr_param){WHR_ARG_LOCAL, 0};
  case SpvStorageClassCrossWorkgroup:
  case SpvStorageClassUniformConstant:
  case SpvStorageClassGeneric:
  case SpvStorageClassDeviceOnlyINTEL:
  case SpvStorageClassHostOnlyINTEL: return (whr_param){WHR_ARG_POINTER, 0};
  default: return (whr_param){WHR_PARAM_OPAQUE, 0};
  }
}

static whr_status read_entry_point(const whr_spirv_module *module, const uint32_t *at,
                                   whr_variant *variant, whr_budget *budget) {
  char *name = whr_spirv_string(at + 3);
  if (!name) return whr_fail_no_memory();
  whr_signature *kernel;
  whr_status status = whr_variant_add_kernel(variant, name, strlen(name), &kernel);
  free(name);
  WHR_TRY(status);

  const whr_spirv_def *function = whr_spirv_find(module, at[2]);
  if (!function->has_body) return whr_fail_image("kernel '%s' has no body", kernel->name);
  for (size_t i = 0; i < 3; i++) kernel->required_local[i] = function->required_local[i];
  kernel->required_sub_group = function->required_sub_group;
  kernel->indirect = function->indirect;
  for (at = function->words; whr_spirv_op(at) != SpvOpLabel; at += whr_spirv_length(at)) {
    WHR_TRY(whr_budget_spend(budget, sizeof(whr_param))); // kernels can share a function
    if (whr_spirv_op(at) == SpvOpFunctionParameter)
      WHR_TRY(whr_signature_add_param(kernel, classify(module, whr_spirv_find(module, at[2]))));
  }
  return WHR_OK;
}

static whr_status read_module(whr_spirv_module *module, whr_variant *variant, whr_budget *budget) {
  WHR_TRY(whr_spirv_open(variant->code, variant->size, module));
  WHR_TRY(whr_budget_spend(budget, module->words[3] / 16)); // for clearing its index
  WHR_TRY(check_environment(module));
  WHR_TRY(whr_spirv_lay_out_types(module));
  WHR_TRY(whr_spirv_trace_pointers(module));
  variant->spirv_version = module->words[1];
  bool declares_fp16 = false;
  WHR_SPIRV_EACH(module, at) {
    variant->features |= features_of(module, at);
    declares_fp16 |= whr_spirv_op(at) == SpvOpCapability && at[1] == SpvCapabilityFloat16;
    if (whr_spirv_op(at) == SpvOpExecutionMode || whr_spirv_op(at) == SpvOpExecutionModeId)
      WHR_TRY(read_mode(module, at));
  }
  if (!declares_fp16) variant->features &= ~(uint64_t)WHR_FEATURE_FP16;
  WHR_SPIRV_EACH(module, at) {
    if (whr_spirv_op(at) == SpvOpEntryPoint) WHR_TRY(read_entry_point(module, at, variant, budget));
  }
  WHR_TRY(whr_spirv_read_symbols(module, variant));
  return whr_spirv_read_constants(module, variant, budget);
}

whr_status whr_spirv_read(whr_variant *variant, whr_budget *budget) {
  whr_spirv_module module;
  whr_status status = read_module(&module, variant, budget);
  whr_spirv_close(&module);
  return status;
}
