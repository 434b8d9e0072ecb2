// Programs: modules built, linked and read back.
#ifndef WHERRY_LEVEL_ZERO_PROGRAM_H
#define WHERRY_LEVEL_ZERO_PROGRAM_H

#include "context.h"

// Constant once built.
struct whr_plugin_program {
  whr_plugin_device *device;
  char *log;             // of the build, or NULL
  uint32_t module_count; // above 1 only where the driver cannot link several into one
  ze_module_handle_t modules[];
};

whr_status lz_program_build(whr_plugin_context *context, whr_plugin_device *device,
                            const whr_plugin_build *build, whr_plugin_program **out_program,
                            size_t *out_size);
whr_status lz_program_get_binary(whr_plugin_program *program, void **out_data, size_t *out_size);
whr_status lz_program_get_log(whr_plugin_program *program, char **out_log);
void lz_program_destroy(whr_plugin_program *program);

#endif
