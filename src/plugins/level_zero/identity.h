// What decides a device's native code, for the disk cache.
#ifndef WHERRY_LEVEL_ZERO_IDENTITY_H
#define WHERRY_LEVEL_ZERO_IDENTITY_H

#include <wherry/plugin.h>

whr_status lz_device_identify(whr_plugin_device *device, whr_plugin_identity *identity);

#endif
