#include "runtime/driver_program.h"

#include "runtime/context.h"

whr_status whr_driver_program_create(whr_context *context, whr_device *device,
                                     const whr_plugin_build *build, bool cacheable,
                                     whr_driver_program *out_program) {
  (void)cacheable;
  *out_program = (whr_driver_program){0};
  for (size_t i = 0; i < build->module_count; i++) out_program->size += build->modules[i].size;
  return whr_call(context, program_build, context->handle, device->desc.handle, build,
                  &out_program->handle, &out_program->size);
}

void whr_driver_program_destroy(whr_context *context, whr_driver_program *program) {
  context->plugin->program_destroy(program->handle);
}
