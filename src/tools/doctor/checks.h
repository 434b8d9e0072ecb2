// The doctor's checks, in the order in which they run. The doctor's own process never starts the
// runtime, so each child that it forks can.
#ifndef WHR_TOOLS_DOCTOR_CHECKS_H
#define WHR_TOOLS_DOCTOR_CHECKS_H

#include "tools/doctor/report.h"

#include <wherry/device.h>

enum { MAX_DEVICES = 256 };

typedef struct seen_device {
  char selector[80]; ///< "backend:index"
  char name[160];
  whr_device_type type;
  uint32_t vendor_id, formats;
  bool works;
} seen_device;

/// What later checks need of earlier ones. It lies in memory that the children share.
typedef struct survey {
  size_t device_count;
  seen_device devices[MAX_DEVICES];
} survey;

/// Drops from the environment what is bad, so that the other checks can go on.
void check_settings(void);

/// Tries each registered OpenCL driver without the loader. Gives how many offer a platform.
size_t check_opencl_drivers(void);

/// Loads each plugin that the selector leaves, and fills in `found`.
void check_backends(survey *found);

/// Runs a kernel on each device, in every format that it takes.
void check_devices(survey *found);

/// Compares the machine's GPUs with the devices, unless a selector has `narrowed` those. /sys and
/// /dev are under `root`.
void check_hardware(const char *root, const survey *found, bool narrowed);

/// With `whole`, it also builds a SYCL program and runs that on the devices.
void check_compiler(const survey *found, bool whole);

void check_caches(void);

#endif
