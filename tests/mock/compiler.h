// The mock's "compiler": it reads from the modules what the twins need. It takes no lock.
#ifndef WHR_TESTS_MOCK_COMPILER_H
#define WHR_TESTS_MOCK_COMPILER_H

#include "image/fatbin.h"
#include "kernels/types.h"

#include <wherry/plugin.h>

/// One module, read.
typedef struct mock_unit {
  whr_fatbin fatbin; ///< with one variant
  bool has_stamp;
  uint32_t stamp; ///< its own, or else that of a module that it imports from
  uint64_t constants[TEST_SPEC_COUNT];
} mock_unit;

typedef struct mock_code {
  size_t unit_count;
  mock_unit *units;
  uint64_t flags; ///< `whr_plugin_build_flags`; native code keeps those it was made with
  void *native;
  size_t native_size;
} mock_code;

/// Source with `#error` anywhere in it fails. On failure the message is in `whr_error_message`, and
/// there is nothing to free.
whr_status mock_compile(const whr_device_info *device, const whr_plugin_build *build,
                        mock_code *out_code);
void mock_code_free(mock_code *code);

/// The first kernel of that name, or NULL.
const whr_signature *mock_code_find(const mock_code *code, const char *name,
                                    const mock_unit **out_unit);

/// Native code is a record of the build that made it. NULL if out of memory.
void *mock_native_write(const whr_plugin_build *build, size_t *out_size);

#endif
