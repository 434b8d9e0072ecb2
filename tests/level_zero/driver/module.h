// Modules and their kernels.
#ifndef ZT_MODULE_H
#define ZT_MODULE_H

#include "device.h"
#include "opencl.h"

typedef struct zt_module {
  zt_object object;
  zt_device *device;
  zt_binary binary;
  bool linked;        // No import is left open.
  cl_program program; // NULL until linked, and in a module without kernels.
  // The modules that zeModuleDynamicLink drew code from. They may have been destroyed since.
  struct zt_module **exporters;
  size_t exporter_count;
  uint64_t linked_at;
} zt_module;

typedef struct zt_argument {
  bool set;
  uint64_t setter;    // The thread that set it, until a launch takes the value.
  uint64_t displaced; // A thread whose value another replaced before any launch took it.
} zt_argument;

typedef struct zt_kernel {
  zt_object object;
  zt_module *module;
  const zt_entry *entry;
  cl_kernel opencl;
  size_t static_local_memory;
  uint32_t group[3], offset[3];
  ze_kernel_indirect_access_flags_t indirect;
  zt_argument *arguments;
  char *values; // As zt_launch.arguments.
} zt_kernel;

const zt_entry *zt_module_entry(const zt_module *module, const char *name);

#endif
