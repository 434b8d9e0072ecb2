// What a user adds to code before it is built: options, and values of specialization constants.
#ifndef WHR_RUNTIME_RECIPE_H
#define WHR_RUNTIME_RECIPE_H

#include "runtime/image.h"

/// A `whr_constant`, copied.
typedef struct whr_value {
  char *name;
  uint32_t id, flags;
  uint64_t image; ///< an id, or 0 for all
  size_t size;
  void *data;
} whr_value;

/// It never changes. NULL is the recipe that adds nothing.
struct whr_recipe {
  whr_refs refs;
  char *options;
  size_t count;
  whr_value values[]; ///< where two reach one scalar, the later wins
};

/// Checks a user's constant. The value points into the user's memory.
whr_status whr_value_read(const whr_constant *constant, whr_value *out_value);

/// Whether the two speak of one constant.
bool whr_value_same_target(const whr_value *a, const whr_value *b);

/// The constant of `variant` that `value` is for, or NULL. A wrong size is an error.
whr_status whr_value_find_spec(const whr_value *value, const whr_image *image,
                               const whr_variant *variant, const whr_spec **out_spec);

/// Checks `value` against the code of `images`, of which one must have it unless it is optional.
whr_status whr_value_check(const whr_value *value, size_t count, whr_image *const *images);

/// Writes the recipe's values to `bits`, which has an entry for each of the variant's slots.
whr_status whr_recipe_apply(const whr_recipe *recipe, const whr_image *image,
                            const whr_variant *variant, uint64_t *bits);

/// `base` with more options, a value, or both; either may be NULL.
whr_status whr_recipe_extend(const whr_recipe *base, const char *options, const whr_value *value,
                             whr_recipe **out_recipe);

whr_recipe *whr_recipe_share(whr_recipe *recipe);
void whr_recipe_release(whr_recipe *recipe);

#endif
