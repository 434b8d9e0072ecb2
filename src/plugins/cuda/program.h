// Building, linking and saving programs.
#ifndef WHR_CUDA_PROGRAM_H
#define WHR_CUDA_PROGRAM_H

#include "context.h"
#include "image/fatbin.h"

// Constant once built.
struct whr_plugin_program {
  CUmodule handle;
  nv_site *site;
  bool adapted;       ///< its kernels end in an `nv_grid`, and can take local arguments
  whr_fatbin modules; ///< without their code: the kernels as the caller knows them, by name
  void *cubin;
  size_t size;
  char *log;
};

whr_status nv_program_build(whr_plugin_context *context, whr_plugin_device *device,
                            const whr_plugin_build *build, whr_plugin_program **out_program,
                            size_t *out_size);
whr_status nv_program_get_binary(whr_plugin_program *program, void **out_data, size_t *out_size);
whr_status nv_program_get_log(whr_plugin_program *program, char **out_log);
void nv_program_destroy(whr_plugin_program *program);

/// NULL if the program has no such kernel.
const whr_signature *nv_program_find(const whr_plugin_program *program, const char *name);

#endif
