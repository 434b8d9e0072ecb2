// What decides a device's native code, for the disk cache.
#ifndef WHR_OPENCL_IDENTITY_H
#define WHR_OPENCL_IDENTITY_H

#include <wherry/plugin.h>

whr_status ocl_device_identify(whr_plugin_device *device, whr_plugin_identity *identity);

#endif
