// A driver's program: built, or taken from the disk cache.
#ifndef WHR_RUNTIME_DRIVER_PROGRAM_H
#define WHR_RUNTIME_DRIVER_PROGRAM_H

#include <wherry/plugin.h>

typedef struct whr_driver_program {
  whr_plugin_program *handle;
  size_t size; ///< of the native code if the driver tells that, else of the modules
  bool from_disk;
} whr_driver_program;

/// `cacheable` is false if `build` does not hold all that decides the code. `subject` tells a
/// person what is in it. `out_program` must stay at its address until it is destroyed. The caller
/// holds no lock.
whr_status whr_driver_program_create(whr_context *context, whr_device *device,
                                     const whr_plugin_build *build, bool cacheable,
                                     const char *subject, whr_driver_program *out_program);

/// Its kernels must be gone.
void whr_driver_program_destroy(whr_context *context, whr_driver_program *program);

#endif
