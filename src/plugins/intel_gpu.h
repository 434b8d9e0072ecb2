// Intel's GPU driver has one compiler behind its OpenCL and its Level Zero.
#ifndef WHR_PLUGINS_INTEL_GPU_H
#define WHR_PLUGINS_INTEL_GPU_H

#include <stdlib.h>
#include <wherry/plugin.h>

/// Call it once the driver's own library has been added, whose search path leads to these.
static inline void intel_gpu_identify(whr_plugin_identity *identity) {
  // The driver opens them at its first build, and which names it asks for depends on its age.
  static const char *const compilers[] = {"libigc.so.1", "libigc.so.2", "libigdfcl.so.1",
                                          "libigdfcl.so.2"};
  for (size_t i = 0; i < sizeof compilers / sizeof *compilers; i++)
    identity->add_library(identity, compilers[i]);
  identity->add_variables(identity, "IGC_*");
  identity->add_variables(identity, "NEO_*");
  identity->add_variables(identity, "ZET_ENABLE_PROGRAM_*");
  if (!getenv("NEOReadDebugKeys")) return;
  // Then it reads hundreds of variables, with names such as OverrideDefaultFP64Settings.
  identity->add_variables(identity, "[[:upper:]]*[[:lower:]]*");
  identity->add_files(identity, NULL, "igdrcl.config");
}

#endif
