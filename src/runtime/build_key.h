// What a build adds to the key of a program on disk.
#ifndef WHR_RUNTIME_BUILD_KEY_H
#define WHR_RUNTIME_BUILD_KEY_H

#include "cache/disk_key.h"

#include <wherry/plugin.h>

/// A failure says why the build does not hold all that decides its code.
whr_status whr_build_key_add(whr_disk_key *key, const whr_plugin_build *build);

#endif
