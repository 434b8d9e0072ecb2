// What Wherry refuses to read, set well above real use. docs/limits.md lists them for users.
#ifndef WHR_BASE_LIMITS_H
#define WHR_BASE_LIMITS_H

#include <stddef.h>

#define WHR_MIB ((size_t)1 << 20)

// Sizes. Each is a whole number of MiB, which is how messages give it.
#define WHR_MAX_FILE_SIZE (4096 * WHR_MIB)   ///< of any file, and of a fat binary in memory
#define WHR_MAX_MODULE_SIZE (1024 * WHR_MIB) ///< of one variant's code
#define WHR_MAX_SOURCE_SIZE (64 * WHR_MIB)   ///< of OpenCL C or SYCL, with what is inlined into it
#define WHR_MAX_DISK_ENTRY (1024 * WHR_MIB)

/// Reading a fat binary may copy, scan and expand so many times its size, plus the floor.
#define WHR_BUDGET_FACTOR 16
#define WHR_BUDGET_FLOOR (64 * WHR_MIB)

enum {
  WHR_MAX_ENTRIES = 65536,       ///< of a fat binary
  WHR_MAX_KERNELS = 65536,       ///< of a module
  WHR_MAX_PARAMS = 4096,         ///< of a kernel
  WHR_MAX_CONSTANTS = 262144,    ///< places of a module that hold a specialization constant
  WHR_MAX_ID_BOUND = 4194303,    ///< SPIR-V's own universal limit
  WHR_MAX_INCLUDE_FILES = 16384, ///< that come with a source in memory

  WHR_MAX_CONSTANT_NESTING = 64,
  WHR_MAX_MACRO_NESTING = 256,
  WHR_MAX_INCLUDE_NESTING = 200,
  // Past these two nothing is refused: a value or a size is then left to the driver's compiler.
  WHR_MAX_EXPRESSION_NESTING = 64,
  WHR_MAX_TYPE_NESTING = 16
};

#endif
