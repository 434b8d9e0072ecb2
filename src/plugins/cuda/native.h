// The driver's handles, for programs that also use CUDA themselves.
#ifndef WHR_CUDA_NATIVE_H
#define WHR_CUDA_NATIVE_H

#include "driver.h"

whr_status nv_native_get(whr_native_kind kind, void *object, void **out_handle);
whr_status nv_native_describe(whr_native_kind kind, void *handle, whr_plugin_native_info *info);

#endif
