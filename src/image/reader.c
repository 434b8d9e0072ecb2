#include "image/reader.h"

#include <stdlib.h>
#include <string.h>

whr_status whr_budget_spend(whr_budget *budget, size_t bytes) {
  if (bytes > budget->left)
    return whr_fail_image("it repeats its contents, or expands its macros, to many times its size: "
                          "the limit is %d times, plus %zu MiB",
                          WHR_BUDGET_FACTOR, WHR_BUDGET_FLOOR / WHR_MIB);
  budget->left -= bytes;
  return WHR_OK;
}

whr_status whr_check_size(size_t size, size_t limit) {
  if (size <= limit) return WHR_OK;
  return whr_fail_image("it has %zu bytes, and the limit is %zu MiB", size, limit / WHR_MIB);
}

whr_status whr_array_grow(void *array, size_t count, size_t item_size) {
  char *items;
  memcpy((void *)&items, array, sizeof items);
  // The capacity is the next power of two, so it need not be stored.
  if ((count & (count - 1)) == 0) {
    items = reallocarray(items, count ? 2 * count : 1, item_size);
    if (!items) return whr_fail_no_memory();
    memcpy(array, (void *)&items, sizeof items);
  }
  memset(items + count * item_size, 0, item_size);
  return WHR_OK;
}

whr_status whr_variant_add_kernel(whr_variant *variant, const char *name, size_t length,
                                  whr_signature **out_kernel) {
  if (!length) return whr_fail_image("a kernel has no name");
  if (variant->kernel_count == WHR_MAX_KERNELS)
    return whr_fail_image("it has more than the limit of %d kernels", WHR_MAX_KERNELS);
  WHR_TRY(whr_array_grow((void *)&variant->kernels, variant->kernel_count, sizeof(whr_signature)));
  whr_signature *kernel = &variant->kernels[variant->kernel_count];
  kernel->name = strndup(name, length);
  if (!kernel->name) return whr_fail_no_memory();
  kernel->indirect = true;
  variant->kernel_count++;
  *out_kernel = kernel;
  return WHR_OK;
}

void whr_variant_drop_kernel(whr_variant *variant) {
  whr_signature *kernel = &variant->kernels[--variant->kernel_count];
  free(kernel->name);
  free(kernel->params);
}

void whr_variant_free(whr_variant *variant) {
  while (variant->kernel_count) whr_variant_drop_kernel(variant);
  free(variant->kernels);
  for (size_t s = 0; s < variant->symbol_count; s++) free(variant->symbols[s].name);
  for (size_t s = 0; s < variant->spec_count; s++) {
    free(variant->specs[s].name);
    free(variant->specs[s].leaves);
  }
  free(variant->symbols);
  free(variant->slots);
  free(variant->specs);
  free(variant->code);
  free(variant->triple);
  free(variant->arch);
  free(variant->unit);
  free(variant->options);
  free(variant->constants);
  free(variant->titles);
  free(variant->title_index);
}

whr_status whr_signature_add_param(whr_signature *kernel, whr_param param) {
  if (kernel->param_count == WHR_MAX_PARAMS)
    return whr_fail_image("a kernel has more than the limit of %d parameters", WHR_MAX_PARAMS);
  WHR_TRY(whr_array_grow((void *)&kernel->params, kernel->param_count, sizeof param));
  kernel->params[kernel->param_count++] = param;
  return WHR_OK;
}

whr_status whr_signature_copy(whr_signature *to, const whr_signature *from) {
  for (size_t i = 0; i < from->param_count; i++)
    WHR_TRY(whr_signature_add_param(to, from->params[i]));
  memcpy(to->required_local, from->required_local, sizeof to->required_local);
  to->required_sub_group = from->required_sub_group;
  to->count_unknown = from->count_unknown;
  to->title = from->title;
  return WHR_OK;
}

static int compare_kernels(const void *left, const void *right, void *kernels) {
  size_t a = *(const size_t *)left, b = *(const size_t *)right;
  int order = strcmp(((whr_signature *)kernels)[a].name, ((whr_signature *)kernels)[b].name);
  return order ? order : (a > b) - (a < b);
}

whr_status whr_variant_sort_kernels(const whr_variant *variant, size_t **out_order) {
  size_t *order = calloc(variant->kernel_count + 1, sizeof *order);
  if (!order) return whr_fail_no_memory();
  for (size_t i = 0; i < variant->kernel_count; i++) order[i] = i;
  qsort_r(order, variant->kernel_count, sizeof *order, compare_kernels, variant->kernels);
  *out_order = order;
  return WHR_OK;
}
