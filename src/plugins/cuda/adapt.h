// Rewrites PTX that follows the conventions of NVIDIA's OpenCL so that CUDA runs it. docs/cuda.md
// gives the rules. No driver is involved.
#ifndef WHR_CUDA_ADAPT_H
#define WHR_CUDA_ADAPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// Each local argument starts at a multiple of this, and the first at 0.
enum { NV_LOCAL_ALIGNMENT = 128 };

/// The last parameter of an adapted kernel: %envreg0 to %envreg9.
typedef struct nv_grid {
  int32_t first_group[3], first_item[3], group_count[3], dimensions;
} nv_grid;

/// What the modules of one program use. They are all adapted alike, or none is.
typedef struct nv_dialect {
  bool opencl;            ///< anything that CUDA lacks
  bool constant_pointers; ///< as parameters of kernels
  bool grid_in_functions; ///< %envreg outside a kernel's own body
} nv_dialect;

/// Adds to `dialect` what a module uses.
void nv_ptx_survey(const char *code, size_t size, nv_dialect *dialect);

/// For PTX that `whr_ptx_read` accepts. Lines keep their numbers. The caller frees the text, which
/// is NULL if the host is out of memory.
char *nv_ptx_adapt(const char *code, size_t size, const nv_dialect *dialect);

#endif
