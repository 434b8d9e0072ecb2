// What a device and its driver add to the key of a program on disk.
#ifndef WHR_RUNTIME_IDENTITY_H
#define WHR_RUNTIME_IDENTITY_H

#include "cache/sampled.h"

#include <wherry/status.h>

/// Notes the environment as the drivers will find it, and fixes the cache's folder. Called once,
/// before any plugin starts.
void whr_identity_prepare(void);

/// Begins the key of a program for `device`. A failure says why its programs are not cached.
/// `*out_sampled` lasts for the rest of the process.
whr_status whr_identity_get(const whr_device *device, whr_disk_key *out_key,
                            whr_sampled **out_sampled);

#endif
