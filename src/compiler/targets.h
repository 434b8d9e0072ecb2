// The options that choose the kinds of device code, as oneAPI's compiler spells them.
#ifndef WHR_COMPILER_TARGETS_H
#define WHR_COMPILER_TARGETS_H

#include "compiler/support.h"

/// Zeroed is SPIR-V alone.
typedef struct target_choice {
  bool listed, spirv, any_nvidia; ///< what -fsycl-targets has said
  list gpus;                      ///< names such as "sm_90" that each get PTX
  list back_end_gpus;             ///< the same, but only if `any_nvidia`
} target_choice;

/// False if the option is not about targets. `value` is the word after it, if it takes one.
bool take_target_option(target_choice *chosen, const char *option, const char *value);

/// "spirv" first if it is wanted, and then the GPUs.
list list_targets(const target_choice *chosen);

#endif
