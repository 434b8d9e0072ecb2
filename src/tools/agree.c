#include "tools/agree.h"

#include "base/names.h"
#include "image/reader.h"

#include <stdlib.h>
#include <string.h>

#define disagree(...) whr_fail(WHR_ERROR_INVALID_IMAGE, __VA_ARGS__)

// Zero means that the code does not say.
static bool differ(size_t a, size_t b) { return a && b && a != b; }

static whr_status compare(const whr_signature *a, const whr_signature *b) {
  if (a->param_count != b->param_count)
    return disagree("%zu arguments against %zu", a->param_count, b->param_count);
  for (size_t i = 0; i < a->param_count; i++) {
    whr_param x = a->params[i], y = b->params[i];
    // PTX passes a texture as an ordinary handle.
    if (x.kind == WHR_PARAM_OPAQUE || y.kind == WHR_PARAM_OPAQUE) continue;
    if (differ(x.kind, y.kind))
      return disagree("argument %zu is of kind %s against %s", i, whr_arg_kind_name(x.kind),
                      whr_arg_kind_name(y.kind));
    if (differ(x.size, y.size))
      return disagree("argument %zu has %u bytes against %u", i, x.size, y.size);
  }
  for (int d = 0; d < 3; d++)
    if (differ(a->required_local[d], b->required_local[d]))
      return disagree("the required group size in dimension %d is %zu against %zu", d,
                      a->required_local[d], b->required_local[d]);
  if (differ(a->required_sub_group, b->required_sub_group))
    return disagree("the required sub-group size is %u against %u", a->required_sub_group,
                    b->required_sub_group);
  return WHR_OK;
}

/// What a variant has that others may have too: a kernel, or the native code of a unit.
typedef struct claim {
  const char *name;
  const whr_signature *kernel;
  const whr_variant *variant;
  const char *path;
} claim;

static int by_name(const claim *a, const claim *b) {
  return !a->kernel != !b->kernel ? !b->kernel - !a->kernel : strcmp(a->name, b->name);
}

static int by_name_and_position(const void *left, const void *right) {
  const claim *a = left, *b = right;
  int order = by_name(a, b);
  return order ? order : (a->variant > b->variant) - (a->variant < b->variant);
}

static whr_status check_pair(const claim *first, const claim *second) {
  const whr_variant *a = first->variant, *b = second->variant;
  bool rivals = a->format == b->format && !strcmp(a->arch, b->arch);
  if (rivals && !first->kernel)
    return disagree("'%s' and '%s' are both the native binary of '%s' for %s: leave one out",
                    first->path, second->path, a->unit, a->arch);
  if (rivals)
    return disagree("'%s' and '%s' both define kernel '%s' as %s%s%s: rename or leave one out",
                    first->path, second->path, first->name, whr_format_name(a->format),
                    *a->arch ? " for " : "", a->arch);
  whr_status status = first->kernel ? compare(first->kernel, second->kernel) : WHR_OK;
  if (status == WHR_OK) return status;
  return whr_fail_in(status, "'%s' (%s) and '%s' (%s) disagree on kernel '%s'", first->path,
                     whr_format_name(a->format), second->path, whr_format_name(b->format),
                     first->name);
}

whr_status agree_check(const whr_fatbin *fatbin, const char *const *paths) {
  size_t count = fatbin->variant_count;
  for (size_t v = 0; v < fatbin->variant_count; v++) count += fatbin->variants[v].kernel_count;
  claim *all = calloc(count + 1, sizeof *all);
  if (!all) return whr_fail_no_memory();
  count = 0;
  for (size_t v = 0; v < fatbin->variant_count; v++) {
    const whr_variant *each = &fatbin->variants[v];
    if (each->format == WHR_FORMAT_NATIVE) all[count++] = (claim){each->unit, NULL, each, paths[v]};
    for (size_t k = 0; k < each->kernel_count; k++)
      all[count++] = (claim){each->kernels[k].name, &each->kernels[k], each, paths[v]};
  }
  qsort(all, count, sizeof *all, by_name_and_position);
  whr_status status = WHR_OK;
  for (size_t i = 1, first = 0; i < count && status == WHR_OK; i++) {
    if (by_name(&all[first], &all[i])) first = i;
    for (size_t j = first; j < i && status == WHR_OK; j++) status = check_pair(&all[j], &all[i]);
  }
  free(all);
  return status;
}

static whr_status compare_in_order(const whr_variant *alone, const size_t *ours,
                                   const whr_variant *packed, const size_t *theirs) {
  for (size_t i = 0; i < alone->kernel_count || i < packed->kernel_count; i++) {
    int order = i == alone->kernel_count ? 1
                : i == packed->kernel_count
                    ? -1
                    : strcmp(alone->kernels[ours[i]].name, packed->kernels[theirs[i]].name);
    if (order > 0) return disagree("only they define kernel '%s'", packed->kernels[theirs[i]].name);
    const whr_signature *a = &alone->kernels[ours[i]];
    if (order < 0) return disagree("they lack kernel '%s'", a->name);
    whr_status status = compare(a, &packed->kernels[theirs[i]]);
    if (status != WHR_OK) return whr_fail_in(status, "kernel '%s'", a->name);
  }
  return WHR_OK;
}

static whr_status compare_all(const whr_variant *alone, const whr_variant *packed) {
  size_t *ours = NULL, *theirs = NULL;
  whr_status status = whr_variant_sort_kernels(alone, &ours);
  if (status == WHR_OK) status = whr_variant_sort_kernels(packed, &theirs);
  if (status == WHR_OK) status = compare_in_order(alone, ours, packed, theirs);
  free(ours);
  free(theirs);
  return status;
}

whr_status agree_with_siblings(const whr_variant *alone, const whr_variant *packed,
                               const char *path) {
  whr_status status = compare_all(alone, packed);
  if (status == WHR_OK) return WHR_OK;
  return whr_fail_in(status, "'%s' (%s) and its siblings in unit '%s' disagree", path,
                     whr_format_name(packed->format), packed->unit);
}
