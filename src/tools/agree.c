#include "tools/agree.h"

#include "base/error.h"
#include "base/names.h"

#include <string.h>

#define disagree(...) whr_fail(WHR_ERROR_INVALID_IMAGE, __VA_ARGS__)

// Zero means that the code does not say.
static bool differ(size_t a, size_t b) { return a && b && a != b; }

static const whr_signature *find_kernel(const whr_variant *variant, const char *name) {
  for (size_t i = 0; i < variant->kernel_count; i++)
    if (!strcmp(variant->kernels[i].name, name)) return &variant->kernels[i];
  return NULL;
}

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

whr_status agree_check(const whr_variant *a, const char *a_path, const whr_variant *b,
                       const char *b_path) {
  bool rivals = a->format == b->format && !strcmp(a->arch, b->arch);
  if (rivals && a->format == WHR_FORMAT_NATIVE && !strcmp(a->unit, b->unit))
    return disagree("'%s' and '%s' are both the native binary of '%s' for %s: leave one out",
                    a_path, b_path, a->unit, a->arch);
  for (size_t i = 0; i < a->kernel_count; i++) {
    const char *name = a->kernels[i].name;
    const whr_signature *other = find_kernel(b, name);
    if (!other) continue;
    if (rivals)
      return disagree("'%s' and '%s' both define kernel '%s' as %s%s%s: rename or leave one out",
                      a_path, b_path, name, whr_format_name(a->format), *a->arch ? " for " : "",
                      a->arch);
    whr_status status = compare(&a->kernels[i], other);
    if (status != WHR_OK)
      return whr_fail_in(status, "'%s' (%s) and '%s' (%s) disagree on kernel '%s'", a_path,
                         whr_format_name(a->format), b_path, whr_format_name(b->format), name);
  }
  return WHR_OK;
}

static whr_status compare_all(const whr_variant *alone, const whr_variant *packed) {
  for (size_t i = 0; i < packed->kernel_count; i++)
    if (!find_kernel(alone, packed->kernels[i].name))
      return disagree("only they define kernel '%s'", packed->kernels[i].name);
  for (size_t i = 0; i < alone->kernel_count; i++) {
    const char *name = alone->kernels[i].name;
    const whr_signature *other = find_kernel(packed, name);
    if (!other) return disagree("they lack kernel '%s'", name);
    whr_status status = compare(&alone->kernels[i], other);
    if (status != WHR_OK) return whr_fail_in(status, "kernel '%s'", name);
  }
  return WHR_OK;
}

whr_status agree_with_siblings(const whr_variant *alone, const whr_variant *packed,
                               const char *path) {
  whr_status status = compare_all(alone, packed);
  if (status == WHR_OK) return WHR_OK;
  return whr_fail_in(status, "'%s' (%s) and its siblings in unit '%s' disagree", path,
                     whr_format_name(packed->format), packed->unit);
}
