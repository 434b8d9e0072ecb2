// A SPIR-V module whose structure has been checked, with an index of its ids.
#ifndef WHR_IMAGE_SPIRV_MODULE_H
#define WHR_IMAGE_SPIRV_MODULE_H

#include "image/reader.h"

#include <spirv/unified1/spirv.h>

/// SPV_KHR_untyped_pointers, which is newer than some distributions' headers.
enum {
  WHR_OP_TYPE_UNTYPED_POINTER = 4417,
  WHR_OP_UNTYPED_VARIABLE = 4418,
  WHR_OP_UNTYPED_ACCESS_CHAIN = 4419,
  WHR_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN = 4420,
  WHR_OP_UNTYPED_PTR_ACCESS_CHAIN = 4423,
  WHR_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN = 4424
};

enum { WHR_SPIRV_HEADER_WORDS = 5 };

/// An instruction's form. `operands` has a letter for each: t the result's type, r the result,
/// i an id, n a number, s a string, e a word that decides what follows. A '?' after a letter makes
/// it optional, and a '*' repeats it.
typedef struct whr_spirv_form {
  const char *name; ///< NULL if the opcode is unknown
  const char *operands;
} whr_spirv_form;

/// An id, and what has been learnt about it.
typedef struct whr_spirv_def {
  uint32_t id;
  uint32_t op;           ///< `SpvOpNop` if an unknown instruction may define it
  const uint32_t *words; ///< the instruction
  uint32_t type;         ///< of its value; 0 if it is none

  bool by_value, packed; ///< its decorations
  bool forward;          ///< a pointer type that may be used before its definition
  uint32_t size;         ///< of a type; 0 if unknown
  uint32_t alignment;

  const uint32_t *name; ///< the string of its OpName, or NULL
  size_t slot;          ///< of a specialization constant, plus 1
  bool used, built_in;

  bool has_body;              ///< of a function
  bool indirect;              ///< a function, or a constant, that makes up a global pointer
  uint32_t required_local[3]; ///< of an entry point's function
  uint32_t required_sub_group;
} whr_spirv_def;

typedef struct whr_spirv_module {
  const uint32_t *words, *end;
  size_t def_count;
  whr_spirv_def *defs; ///< in the module's order
  uint32_t *positions; ///< in `defs` plus 1, by id
} whr_spirv_module;

static inline uint32_t whr_spirv_op(const uint32_t *words) { return *words & SpvOpCodeMask; }
static inline uint32_t whr_spirv_length(const uint32_t *words) {
  return *words >> SpvWordCountShift;
}

#define WHR_SPIRV_EACH(module, at)                                                                 \
  for (const uint32_t *(at) = (module)->words + WHR_SPIRV_HEADER_WORDS; (at) < (module)->end;      \
       (at) += whr_spirv_length(at))

/// Puts `code` into the host's byte order, and checks it. Then every instruction has the operands
/// that its form demands, and every id among them is defined. Close it even after a failure.
whr_status whr_spirv_open(void *code, size_t size, whr_spirv_module *out_module);
void whr_spirv_close(whr_spirv_module *module);

/// NULL if `id` is not defined.
whr_spirv_def *whr_spirv_find(const whr_spirv_module *module, uint32_t id);

whr_spirv_form whr_spirv_form_of(uint32_t op);

/// Steps through the ids that an instruction of a known form uses, as far as the form tells.
typedef struct whr_spirv_cursor {
  const uint32_t *words;
  const char *form;
  uint32_t next;     ///< the position in `words` after the latest id
  const char *fault; ///< set if the words do not fit the form
} whr_spirv_cursor;

whr_spirv_cursor whr_spirv_operands(const uint32_t *words);
bool whr_spirv_next_id(whr_spirv_cursor *cursor, uint32_t *out_id);

/// Byte `index` of a string operand.
static inline char whr_spirv_char(const uint32_t *words, size_t index) {
  return (char)(words[index / 4] >> (index % 4 * 8));
}

/// A string operand, for the caller to free; NULL if out of memory.
char *whr_spirv_string(const uint32_t *words);

/// Applies decorations, refuses cycles, and gives each type its size under OpenCL's rules.
whr_status whr_spirv_lay_out_types(whr_spirv_module *module);

/// A pointer type's storage class; `SpvStorageClassMax` for any other id.
uint32_t whr_spirv_storage(const whr_spirv_module *module, uint32_t type);

/// The value of an integer constant that cannot be specialized; else 0.
uint64_t whr_spirv_constant(const whr_spirv_module *module, uint32_t id);

/// Sets `indirect` on each function.
whr_status whr_spirv_trace_pointers(whr_spirv_module *module);

/// These two fill in the variant of a module whose types are laid out.
whr_status whr_spirv_read_symbols(whr_spirv_module *module, whr_variant *variant);
whr_status whr_spirv_read_constants(whr_spirv_module *module, whr_variant *variant,
                                    whr_budget *budget);

#endif
