// What the readers of the formats share.
#ifndef WHR_IMAGE_READER_H
#define WHR_IMAGE_READER_H

#include "base/error.h"
#include "base/limits.h"
#include "image/fatbin.h"

#define whr_fail_image(...) whr_fail(WHR_ERROR_INVALID_IMAGE, __VA_ARGS__)
#define WHR_COUNT(array) (sizeof(array) / sizeof *(array))

/// The bytes that reading one fat binary may still copy or scan. A small input can name the same
/// large thing many times, so whatever can repeat is paid for from here.
typedef struct whr_budget {
  size_t left;
} whr_budget;

/// What reading `size` bytes may cost.
static inline whr_budget whr_budget_for(size_t size) {
  return (whr_budget){size * WHR_BUDGET_FACTOR + WHR_BUDGET_FLOOR};
}

whr_status whr_budget_spend(whr_budget *budget, size_t bytes);

whr_status whr_check_size(size_t size, size_t limit);

/// A little-endian number of `width` bytes, at any alignment.
static inline uint64_t whr_load(const unsigned char *data, size_t width) {
  uint64_t value = 0;
  while (width--) value = value << 8 | data[width];
  return value;
}

/// Whether `count` items of `width` bytes at `offset` lie within `size` bytes.
static inline bool whr_fits(uint64_t offset, uint64_t count, uint64_t width, uint64_t size) {
  return offset <= size && count <= (size - offset) / width;
}

static inline uint64_t whr_round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// Makes room for, and zeroes, item number `count` of an array that only this function allocates.
/// `array` is the address of the array's pointer.
whr_status whr_array_grow(void *array, size_t count, size_t item_size);

/// Frees all that it holds.
void whr_variant_free(whr_variant *variant);

/// Appends an indirect kernel without parameters. `*out_kernel` lasts until the next is added.
whr_status whr_variant_add_kernel(whr_variant *variant, const char *name, size_t length,
                                  whr_signature **out_kernel);
/// Frees the last kernel.
void whr_variant_drop_kernel(whr_variant *variant);
whr_status whr_signature_add_param(whr_signature *kernel, whr_param param);
/// Copies all but the name and `indirect` to a kernel that has just been added.
whr_status whr_signature_copy(whr_signature *to, const whr_signature *from);

/// The positions of a variant's kernels in the order of their names, then of their positions. The
/// caller frees the array.
whr_status whr_variant_sort_kernels(const whr_variant *variant, size_t **out_order);

// Each of these fills in a variant from its `code`. After a failure the caller still frees it.
whr_status whr_spirv_read(whr_variant *variant, whr_budget *budget);
whr_status whr_ptx_read(whr_variant *variant);
whr_status whr_source_read(whr_variant *variant, whr_budget *budget);
/// For code that has a `whr_cubin_target`.
whr_status whr_cubin_read(whr_variant *variant, whr_budget *budget);

/// Completes each variant from the others of its unit, or failing that from its own code.
whr_status whr_siblings_resolve(whr_fatbin *fatbin, whr_budget *budget);

/// What NVIDIA's code says that it was compiled for.
typedef struct whr_target {
  char arch[16]; ///< such as "sm_90a"; empty if the code does not say
  bool opencl;   ///< PTX for NVIDIA's OpenCL rather than for CUDA
} whr_target;

/// Makes PTX ASCII, which is all that NVIDIA's assembler takes even in comments.
whr_status whr_ptx_make_ascii(char *code, size_t size);
bool whr_ptx_detect(const void *code, size_t size);
whr_target whr_ptx_target(const void *code, size_t size);
whr_target whr_cubin_target(const void *code, size_t size);

#endif
