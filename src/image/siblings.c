// Variants of one unit were compiled from one source, so one can say what another's code does not.
#include "base/hash.h"
#include "image/reader.h"

#include <stdlib.h>
#include <string.h>

typedef struct known_kernel {
  const whr_signature *signature;
  bool indirect; ///< in any sibling that has it
  UT_hash_handle hh;
} known_kernel;

/// The kernels of a unit's variants of one format. A unit may be split over several modules.
typedef struct catalogue {
  whr_format format;
  bool found;
  bool has_ptx, ptx_ignores_offset; ///< of the unit, whatever `format` is
  uint64_t features;
  known_kernel *storage;
  known_kernel *by_name; ///< iterates in the order of the modules
} catalogue;

static known_kernel *find(const catalogue *known, const char *name) {
  known_kernel *kernel;
  HASH_FIND_STR(known->by_name, name, kernel);
  return kernel;
}

static whr_status list_kernels(whr_variant *const *unit, size_t count, catalogue *known) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++)
    if (unit[i]->format == known->format) total += unit[i]->kernel_count;
  known_kernel *next = known->storage = calloc(total + 1, sizeof *next);
  if (!next) return whr_fail_no_memory();

  for (size_t i = 0; i < count; i++) {
    if (unit[i]->format != known->format) continue;
    known->found = true;
    known->features |= unit[i]->features;
    for (size_t k = 0; k < unit[i]->kernel_count; k++) {
      const whr_signature *signature = &unit[i]->kernels[k];
      known_kernel *kernel = find(known, signature->name);
      if (!kernel) {
        kernel = next++;
        kernel->signature = signature;
        HASH_ADD_KEYPTR(hh, known->by_name, signature->name, strlen(signature->name), kernel);
        if (!kernel->hh.tbl) return whr_fail_no_memory();
      }
      kernel->indirect |= signature->indirect;
    }
  }
  return WHR_OK;
}

static whr_status inherit(whr_variant *variant, const catalogue *known, whr_budget *budget) {
  variant->features = known->features;
  // The driver compiles source in its own dialect, where a plain pointer need not be generic.
  if (variant->format == WHR_FORMAT_OPENCL_C)
    variant->features &= ~(uint64_t)WHR_FEATURE_GENERIC_POINTERS;

  for (const known_kernel *kernel = known->by_name; kernel; kernel = kernel->hh.next) {
    const whr_signature *from = kernel->signature;
    size_t length = strlen(from->name);
    whr_signature *to;
    WHR_TRY(whr_budget_spend(budget, sizeof *to + length + from->param_count * sizeof(whr_param)));
    WHR_TRY(whr_variant_add_kernel(variant, from->name, length, &to));
    WHR_TRY(whr_signature_copy(to, from));
  }
  return WHR_OK;
}

static whr_status complete_native(whr_variant *variant, const catalogue *known,
                                  whr_budget *budget) {
  if (whr_cubin_target(variant->code, variant->size).arch[0]) {
    WHR_TRY(whr_cubin_read(variant, budget)); // beside a sibling too, to refuse a damaged one
    variant->ignores_offset = !known->has_ptx || known->ptx_ignores_offset;
    if (known->format == WHR_FORMAT_OPENCL_C) return WHR_OK; // its own table is the more exact
  } else if (!known->found) {
    return whr_fail_image("its kernels are unknown: it is not a cubin, and no other variant "
                          "has its unit. Pack it with the code that it was built from");
  }
  if (!known->found) return WHR_OK;
  while (variant->kernel_count) whr_variant_drop_kernel(variant);
  return inherit(variant, known, budget);
}

static whr_status complete(whr_variant *variant, const catalogue *known, whr_budget *budget) {
  if (variant->format == known->format) return WHR_OK;
  if (variant->format == WHR_FORMAT_OPENCL_C) {
    WHR_TRY(inherit(variant, known, budget));
  } else if (variant->format == WHR_FORMAT_NATIVE) {
    WHR_TRY(complete_native(variant, known, budget));
  }
  for (size_t i = 0; i < variant->kernel_count; i++) {
    whr_signature *own = &variant->kernels[i];
    const known_kernel *kernel = find(known, own->name);
    if (!kernel) continue;
    own->indirect = kernel->indirect;
    // clang leaves reqd_work_group_size out of PTX, and the code may still count on it.
    if (!own->required_local[0] && known->format == WHR_FORMAT_SPIRV)
      memcpy(own->required_local, kernel->signature->required_local, sizeof own->required_local);
  }
  return WHR_OK;
}

static whr_status blame(whr_status status, const whr_variant *variant) {
  if (status == WHR_OK) return status;
  return whr_fail_in(status, "%s%s%s", whr_format_name(variant->format),
                     *variant->unit ? " of " : "", variant->unit);
}

static whr_status resolve_unit(whr_variant *const *unit, size_t count, whr_budget *budget) {
  catalogue known = {.format = WHR_FORMAT_OPENCL_C};
  for (size_t i = 0; i < count; i++) {
    whr_format format = unit[i]->format;
    if (format != WHR_FORMAT_NATIVE && format < known.format) known.format = format;
    known.has_ptx |= format == WHR_FORMAT_PTX;
    known.ptx_ignores_offset |= unit[i]->ignores_offset;
  }
  // Source is scanned only when nothing compiled speaks for it.
  for (size_t i = 0; i < count && known.format == WHR_FORMAT_OPENCL_C; i++)
    if (unit[i]->format == known.format) WHR_TRY(blame(whr_source_read(unit[i], budget), unit[i]));

  whr_status status = count > 1 ? list_kernels(unit, count, &known) : WHR_OK;
  for (size_t i = 0; i < count && status == WHR_OK; i++)
    status = blame(complete(unit[i], &known, budget), unit[i]);
  HASH_CLEAR(hh, known.by_name);
  free(known.storage);
  return status;
}

static int compare_units(const void *left, const void *right) {
  const whr_variant *a = *(whr_variant *const *)left, *b = *(whr_variant *const *)right;
  int order = strcmp(a->unit, b->unit);
  return order ? order : (a > b) - (a < b);
}

whr_status whr_siblings_resolve(whr_fatbin *fatbin, whr_budget *budget) {
  size_t count = fatbin->variant_count;
  whr_variant **sorted = (whr_variant **)calloc(count, sizeof *sorted);
  if (!sorted) return whr_fail_no_memory();
  for (size_t i = 0; i < count; i++) sorted[i] = &fatbin->variants[i];
  qsort((void *)sorted, count, sizeof *sorted, compare_units);

  whr_status status = WHR_OK;
  for (size_t first = 0, end = 0; first < count && status == WHR_OK; first = end) {
    const char *unit = sorted[end++]->unit;
    while (*unit && end < count && strcmp(sorted[end]->unit, unit) == 0) end++;
    status = resolve_unit(sorted + first, end - first, budget);
  }
  free((void *)sorted);
  return status;
}
