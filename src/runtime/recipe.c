#include "runtime/recipe.h"

#include "image/constants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

whr_status whr_value_read(const whr_constant *constant, whr_value *out_value) {
  WHR_CHECK_POINTER(constant);
  whr_constant ours;
  WHR_READ_STRUCT(ours, constant);
  if (ours.image) WHR_CHECK_HANDLE(ours.image, IMAGE);
  if (!ours.size || ours.size > UINT32_MAX)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a constant cannot have %zu bytes", ours.size);
  if (ours.flags & ~(uint32_t)WHR_CONSTANT_OPTIONAL)
    return whr_fail(WHR_ERROR_UNSUPPORTED, "a constant has unknown flags: 0x%x", ours.flags);
  *out_value = (whr_value){(char *)ours.name, ours.name ? 0 : ours.id,
                           ours.flags,        ours.image ? ours.image->id : 0,
                           ours.size,         (void *)ours.data};
  return WHR_OK;
}

bool whr_value_same_target(const whr_value *a, const whr_value *b) {
  if (a->image != b->image || a->id != b->id) return false;
  // One id can begin both a scalar and a composite.
  return a->name && b->name ? strcmp(a->name, b->name) == 0
                            : a->name == b->name && a->size == b->size;
}

static whr_status blame(const whr_value *value) {
  if (value->name) return whr_fail_in(WHR_ERROR_INVALID_VALUE, "the constant '%s'", value->name);
  return whr_fail_in(WHR_ERROR_INVALID_VALUE, "the constant with id %u", value->id);
}

whr_status whr_value_find_spec(const whr_value *value, const whr_image *image,
                               const whr_variant *variant, const whr_spec **out_spec) {
  bool applies = !value->image || value->image == image->id;
  *out_spec = applies ? whr_spec_find(variant, value->name, value->id, value->size) : NULL;
  if (!*out_spec || (*out_spec)->size == value->size) return WHR_OK;
  whr_error_set("it has %u bytes in '%s', and the value has %zu", (*out_spec)->size, image->name,
                value->size);
  return blame(value);
}

whr_status whr_value_check(const whr_value *value, size_t count, whr_image *const *images) {
  bool found = value->flags & WHR_CONSTANT_OPTIONAL;
  for (size_t i = 0; i < count; i++)
    for (size_t v = 0; v < images[i]->fatbin.variant_count; v++) {
      const whr_spec *spec;
      WHR_TRY(whr_value_find_spec(value, images[i], &images[i]->fatbin.variants[v], &spec));
      found |= spec != NULL;
    }
  if (found) return WHR_OK;
  whr_error_set("the code does not have it. If it is for code that is linked later, give it "
                "WHR_CONSTANT_OPTIONAL");
  return blame(value);
}

whr_status whr_recipe_apply(const whr_recipe *recipe, const whr_image *image,
                            const whr_variant *variant, uint64_t *bits) {
  for (size_t i = 0; i < recipe->count; i++) {
    const whr_spec *spec;
    WHR_TRY(whr_value_find_spec(&recipe->values[i], image, variant, &spec));
    if (spec) whr_spec_set(variant, spec, recipe->values[i].data, bits);
  }
  return WHR_OK;
}

static bool add_copy(whr_recipe *recipe, const whr_value *value) {
  whr_value *copy = &recipe->values[recipe->count++];
  *copy = *value;
  copy->name = value->name ? strdup(value->name) : NULL;
  copy->data = malloc(value->size);
  if (copy->data) memcpy(copy->data, value->data, value->size);
  return copy->data && !copy->name == !value->name;
}

whr_status whr_recipe_extend(const whr_recipe *base, const char *options, const whr_value *value,
                             whr_recipe **out_recipe) {
  *out_recipe = NULL;
  if (value && !value->data) return whr_fail(WHR_ERROR_INVALID_VALUE, "constant->data is NULL");
  size_t count = base ? base->count : 0;
  whr_recipe *recipe = calloc(1, sizeof *recipe + (count + 1) * sizeof(whr_value));
  if (!recipe) return whr_fail_no_memory();
  atomic_init(&recipe->refs, 1);
  const char *first = base ? base->options : "", *second = options ? options : "";
  bool whole =
      asprintf(&recipe->options, "%s%s%s", first, *first && *second ? " " : "", second) >= 0;
  if (!whole) recipe->options = NULL;
  for (size_t i = 0; i < count && whole; i++)
    if (!value || !whr_value_same_target(&base->values[i], value))
      whole = add_copy(recipe, &base->values[i]);
  if (whole && (!value || add_copy(recipe, value))) {
    *out_recipe = recipe;
    return WHR_OK;
  }
  whr_recipe_release(recipe);
  return whr_fail_no_memory();
}

whr_recipe *whr_recipe_share(whr_recipe *recipe) {
  if (recipe) whr_refs_add(&recipe->refs);
  return recipe;
}

void whr_recipe_release(whr_recipe *recipe) {
  if (!recipe || !whr_refs_drop(&recipe->refs)) return;
  for (size_t i = 0; i < recipe->count; i++) {
    free(recipe->values[i].name);
    free(recipe->values[i].data);
  }
  free(recipe->options);
  free(recipe);
}
