// Kernels and their launches.
#ifndef WHERRY_LEVEL_ZERO_KERNEL_H
#define WHERRY_LEVEL_ZERO_KERNEL_H

#include "loader.h"

whr_status lz_kernel_create(whr_plugin_program *program, const char *name,
                            whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info);
whr_status lz_kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                     void *const *pointers);
void lz_kernel_destroy(whr_plugin_kernel *kernel);
ze_kernel_handle_t lz_kernel_handle(const whr_plugin_kernel *kernel);

whr_status lz_kernel_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                            const whr_range *range, const whr_arg *args,
                            whr_plugin_event **out_event);

/// Appends a launch to a list that is not a stream's.
whr_status lz_kernel_record(ze_command_list_handle_t list, whr_plugin_kernel *kernel,
                            const whr_range *range, const whr_arg *args);

#endif
