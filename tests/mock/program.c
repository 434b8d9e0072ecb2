// Programs and kernels.
#include "mock/state.h"

static whr_status check_module(const mock_call *call, const whr_plugin_device *device,
                               const whr_plugin_build *build, const whr_plugin_module *module) {
  whr_format format = module->format;
  MOCK_REQUIRE(call, (format & device->info.formats) && !(format & (format - 1)),
               "the device does not take format %d", (int)format);
  MOCK_REQUIRE(call, module->data && (uintptr_t)module->data % 8 == 0,
               "a module is not aligned to 8");
  if (format & (WHR_FORMAT_PTX | WHR_FORMAT_OPENCL_C))
    MOCK_REQUIRE(call, !((const char *)module->data)[module->size], "a text lacks its NUL");
  if (format == WHR_FORMAT_SPIRV) {
    MOCK_REQUIRE(call, module->size < 4 || *(const uint32_t *)module->data != 0x03022307,
                 "SPIR-V is in the other byte order");
    return WHR_OK;
  }
  MOCK_REQUIRE(call, build->module_count == 1, "only SPIR-V can be linked");
  return WHR_OK;
}

static whr_status check_build(const mock_call *call, const whr_plugin_context *context,
                              const whr_plugin_device *device, const whr_plugin_build *build,
                              size_t claimed_size) {
  MOCK_REQUIRE(call, build->struct_size >= sizeof *build, "struct_size is too small");
  MOCK_REQUIRE(call, build->module_count, "no modules");
  MOCK_REQUIRE(call, build->options, "the options are NULL");
  size_t size = 0;
  for (size_t i = 0; i < build->module_count; i++) {
    WHR_TRY(check_module(call, device, build, &build->modules[i]));
    size += build->modules[i].size;
  }
  MOCK_REQUIRE(call, claimed_size == size, "*out_size is not the size of the modules");
  uint64_t large = device->desc.large_allocation_size;
  if (large && context->largest_size > large && pthread_equal(context->largest_by, pthread_self()))
    MOCK_REQUIRE(call, build->flags & WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS,
                 "the context holds a large allocation, and the build lacks LARGE_ALLOCATIONS");
  return WHR_OK;
}

static whr_status check_names(const mock_call *call, const mock_code *code) {
  for (size_t i = 1; i < code->unit_count; i++) {
    const whr_variant *variant = code->units[i].fatbin.variants;
    for (size_t k = 0; k < variant->kernel_count; k++) {
      const whr_signature *kernel = &variant->kernels[k];
      const mock_unit *unit;
      MOCK_REQUIRE(call, mock_code_find(code, kernel->name, &unit) == kernel,
                   "two modules define the kernel '%s'", kernel->name);
    }
  }
  return WHR_OK;
}

static whr_status adopt(const mock_call *call, whr_plugin_context *context,
                        whr_plugin_device *device, const mock_code *code,
                        whr_plugin_program **out_program) {
  WHR_TRY(check_names(call, code));
  if (mock.live[MOCK_PROGRAM] >= mock.program_cap)
    return mock_fail(WHR_ERROR_OUT_OF_DEVICE_MEMORY, "no room for another program");
  whr_plugin_program *program = mock_object_create(MOCK_PROGRAM, sizeof *program, context);
  if (!program) return mock_no_memory();
  program->device = device;
  program->code = *code;
  *out_program = program;
  return WHR_OK;
}

whr_status mock_program_build(whr_plugin_context *context, whr_plugin_device *device,
                              const whr_plugin_build *build, whr_plugin_program **out_program,
                              size_t *out_size) {
  MOCK_CALL(MOCK_PROGRAM_BUILD);
  WHR_TRY(mock_use(&call, context, MOCK_CONTEXT, ACCESS_SHARED));
  WHR_TRY(mock_check_device(&call, context, device));
  WHR_TRY(check_build(&call, context, device, build, *out_size));
  WHR_TRY(mock_admit(&call, context));

  mock_code code;
  pthread_mutex_unlock(&mock.lock);
  whr_status status = mock_compile(&device->info, build, &code);
  pthread_mutex_lock(&mock.lock);
  if (status != WHR_OK) return mock_fail(status, "the build failed: %s", whr_error_message());
  status = adopt(&call, context, device, &code, out_program);
  if (status != WHR_OK) mock_code_free(&code);
  return status;
}

whr_status mock_program_get_binary(whr_plugin_program *program, void **out_data, size_t *out_size) {
  MOCK_CALL(MOCK_PROGRAM_GET_BINARY);
  WHR_TRY(mock_use(&call, program, MOCK_PROGRAM, ACCESS_SHARED));
  WHR_TRY(mock_admit(&call, program->object.context));
  if (!(program->device->info.formats & WHR_FORMAT_NATIVE))
    return mock_fail(WHR_ERROR_UNSUPPORTED, "the device has no native code");
  *out_data = malloc(program->code.native_size);
  if (!*out_data) return mock_no_memory();
  memcpy(*out_data, program->code.native, program->code.native_size);
  *out_size = program->code.native_size;
  return WHR_OK;
}

void mock_program_destroy(whr_plugin_program *program) {
  MOCK_CALL(MOCK_PROGRAM_DESTROY);
  if (mock_use(&call, program, MOCK_PROGRAM, ACCESS_DESTROY) != WHR_OK) return;
  mock_pause(&call);
  if (program->kernels) {
    mock_report(&call, "the program still has kernels");
    return;
  }
  mock_code_free(&program->code);
  mock_object_destroy(&program->object);
}

whr_status mock_kernel_create(whr_plugin_program *program, const char *name,
                              whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info) {
  MOCK_CALL(MOCK_KERNEL_CREATE);
  WHR_TRY(mock_use(&call, program, MOCK_PROGRAM, ACCESS_SHARED));
  const whr_plugin_kernel_info blank = {.struct_size = out_info->struct_size};
  const size_t fields = offsetof(whr_plugin_kernel_info, register_count) + sizeof(uint32_t);
  MOCK_REQUIRE(&call, blank.struct_size >= sizeof blank && memcmp(out_info, &blank, fields) == 0,
               "the info is not zeroed with its struct_size set");
  WHR_TRY(mock_admit(&call, program->object.context));

  const mock_unit *unit;
  const whr_signature *signature = mock_code_find(&program->code, name, &unit);
  if (!signature) return mock_fail(WHR_ERROR_NO_KERNEL, "the program has no kernel '%s'", name);
  whr_plugin_kernel *kernel =
      mock_object_create(MOCK_KERNEL, sizeof *kernel, program->object.context);
  if (!kernel) return mock_no_memory();
  kernel->program = program;
  kernel->signature = signature;
  kernel->unit = unit;
  kernel->twin = mock_twin_find(signature);
  program->kernels++;
  out_info->arg_count = signature->param_count;
  out_info->max_group_size = program->device->info.max_group_size;
  out_info->preferred_group_multiple = 8;
  *out_kernel = kernel;
  return WHR_OK;
}

void mock_kernel_destroy(whr_plugin_kernel *kernel) {
  MOCK_CALL(MOCK_KERNEL_DESTROY);
  if (mock_use(&call, kernel, MOCK_KERNEL, ACCESS_DESTROY) != WHR_OK) return;
  mock_pause(&call);
  if (kernel->in_flight) {
    mock_report(&call, "the kernel '%s' is in flight", kernel->signature->name);
    return;
  }
  kernel->program->kernels--;
  free(kernel->listed);
  mock_object_destroy(&kernel->object);
}
