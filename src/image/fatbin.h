// A fat binary, read: its variants and what their code says of its kernels. No driver is involved.
#ifndef WHR_IMAGE_FATBIN_H
#define WHR_IMAGE_FATBIN_H

#include <wherry/status.h>

/// A parameter that no `whr_arg` can carry, such as a texture.
#define WHR_PARAM_OPAQUE 0x100U

typedef struct whr_param {
  uint32_t kind; ///< a `whr_arg_kind`, `WHR_PARAM_OPAQUE`, or 0 if the code does not say
  uint32_t size; ///< of a value; 0 for other kinds, or if the code does not say
} whr_param;

typedef struct whr_signature {
  char *name;
  const char *title; ///< NULL if it has none; see titles.h
  size_t param_count;
  whr_param *params;
  size_t required_local[3];    ///< zeros if any group size will do
  uint32_t required_sub_group; ///< 0 if any will do
  bool indirect; ///< may reach global memory other than through its pointer parameters
  /// OpenCL C whose number of parameters only the driver's compiler can tell. `params` is then the
  /// longest list that was seen, and is right as far as it goes.
  bool count_unknown;
} whr_signature;

/// How a module holds a name. Of several definitions, the one of the lowest kind is linked to.
typedef enum whr_symbol_kind {
  WHR_SYMBOL_STRONG,
  WHR_SYMBOL_WEAK,    ///< inline or from a template: all its definitions mean the same
  WHR_SYMBOL_KERNEL,  ///< that other modules may call; they may have their own of that name
  WHR_SYMBOL_PRIVATE, ///< nobody may import it, but it takes up its name
  WHR_SYMBOL_IMPORT   ///< used, and neither defined here nor provided by drivers
} whr_symbol_kind;

typedef struct whr_symbol {
  char *name;
  whr_symbol_kind kind;
  size_t place; ///< its id in SPIR-V; the offset of its definition in PTX
} whr_symbol;

/// A place in the code that holds a scalar of a specialization constant.
typedef struct whr_slot {
  uint32_t id, size;
  size_t position; ///< in bytes: of the instruction in SPIR-V, of the digits in PTX
  uint64_t initial;
  size_t twin; ///< the next slot with this id and size, in a ring
} whr_slot;

/// The bytes of a constant's value that go into a slot.
typedef struct whr_leaf {
  size_t slot;
  uint32_t offset, size;
} whr_leaf;

/// A specialization constant. A scalar may also be a leaf of a composite.
typedef struct whr_spec {
  char *name; ///< may be NULL
  uint32_t id, size;
  size_t leaf_count;
  whr_leaf *leaves;
} whr_spec;

typedef struct whr_digest {
  uint64_t low, high;
} whr_digest;

/// One module in one format. Several may have one format, and their kernels may differ.
typedef struct whr_variant {
  whr_format format;
  void *code; ///< an aligned copy with a NUL after it; SPIR-V is in the host's byte order
  size_t size;
  char *triple;    ///< never NULL
  char *arch;      ///< never NULL; a native variant suits only the device of this architecture
  char *unit;      ///< never NULL; variants compiled from one source share a name here
  char *options;   ///< never NULL; for the driver's compiler
  char *constants; ///< never NULL; the table of `whr_pack_item`
  char *titles;    ///< likewise

  uint64_t features;      ///< the `whr_feature`s that the module needs
  uint64_t aspects;       ///< the SYCL aspects that its kernels demand, a bit each
  uint32_t spirv_version; ///< as in the module's header, or 0
  uint32_t ptx_target;    ///< 90 for sm_90, or 0
  bool ptx_exact;         ///< sm_90a and its like run on that target only
  bool ignores_offset;    ///< PTX that takes its ids from the hardware grid alone, as CUDA's does

  size_t kernel_count;
  whr_signature *kernels; ///< with distinct names

  whr_digest digest; ///< of the code, the options and the names of the constants
  size_t symbol_count, import_count;
  whr_symbol *symbols; ///< of SPIR-V and PTX, sorted by their distinct names
  size_t slot_count, spec_count;
  whr_slot *slots;
  whr_spec *specs;
  size_t title_count;
  char **title_index; ///< sorted names, each with its title after its NUL, in one allocation
} whr_variant;

typedef struct whr_fatbin {
  uint32_t container_version; ///< 0 for a bare SPIR-V module
  size_t variant_count;       ///< at least 1
  whr_variant *variants;
} whr_fatbin;

/// Reads an OffloadBinary, several in a row, or a bare SPIR-V module, from any alignment. Nothing
/// in the result points into `data`. On failure there is nothing to free.
whr_status whr_fatbin_read(const void *data, size_t size, whr_fatbin *out_fatbin);

/// Accepts a zeroed struct.
void whr_fatbin_free(whr_fatbin *fatbin);

#endif
