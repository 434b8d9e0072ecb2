// One SPIR-V module with its specialization values, and the native binary that wraps several.
#ifndef ZT_UNIT_H
#define ZT_UNIT_H

#include "core.h"
#include "spirv.h"

#include <stdio.h>

/// Constant once made.
typedef struct zt_unit {
  uint32_t *words;
  size_t size;
  zt_constant *values;
  size_t value_count;
  zt_spirv spirv;
} zt_unit;

/// Says in `log` why it fails. `unit` needs freeing either way.
bool zt_unit_init(zt_unit *unit, const void *bytes, size_t size,
                  const ze_module_constants_t *constants, FILE *log);
void zt_unit_free(zt_unit *unit);

enum { ZT_LIBRARY = 1, ZT_LARGE_BUFFERS = 2 }; // Options.

typedef struct zt_binary {
  zt_unit *units;
  size_t unit_count;
  uint64_t options;
} zt_binary;

/// Returns a native binary for the caller to free.
void *zt_binary_write(const zt_binary *binary, size_t *out_size);
/// Adds the units and options of a native binary. False if it is not ours, or damaged.
bool zt_binary_read(zt_binary *binary, const void *bytes, size_t size, FILE *log);
/// Adds a zeroed unit.
zt_unit *zt_binary_grow(zt_binary *binary);
void zt_binary_free(zt_binary *binary);

#endif
