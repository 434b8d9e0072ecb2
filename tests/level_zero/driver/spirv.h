// What a Level Zero driver has to know of a SPIR-V module. It shares no code with the runtime's
// reader, so that a mistake there cannot pass by being made twice.
#ifndef ZT_SPIRV_H
#define ZT_SPIRV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum zt_parameter_kind { ZT_BY_VALUE, ZT_GLOBAL_POINTER, ZT_LOCAL } zt_parameter_kind;

typedef struct zt_parameter {
  zt_parameter_kind kind;
  size_t size;
  size_t offset;    // In a block that holds all the kernel's arguments.
  size_t *pointers; // The offsets of the pointers inside a value.
  size_t pointer_count;
} zt_parameter;

typedef struct zt_entry {
  const char *name;
  zt_parameter *parameters;
  uint32_t parameter_count;
  size_t block_size;
  uint32_t required_group[3], required_subgroup; // 0 where the kernel does not say.
} zt_entry;

typedef struct zt_symbol {
  const char *name;
  enum { ZT_IMPORT, ZT_EXPORT, ZT_LINK_ONCE } linkage;
} zt_symbol;

typedef struct zt_constant {
  uint32_t id, size;
  uint64_t value;
} zt_constant;

/// Names point into the module's words.
typedef struct zt_spirv {
  zt_entry *entries;
  zt_symbol *symbols;
  zt_constant *constants; // Without values.
  size_t entry_count, symbol_count, constant_count;
  bool has_state; // It has a writable program-scope variable.
} zt_spirv;

/// Returns NULL, or what is wrong with the module. `out` needs freeing either way.
const char *zt_spirv_read(const uint32_t *words, size_t size, zt_spirv *out);
void zt_spirv_free(zt_spirv *spirv);

#endif
