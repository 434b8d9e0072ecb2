#include "runtime/specialize.h"

#include "runtime/binding.h"

#include <stdlib.h>
#include <string.h>

// One that drops out is only made again: its program stays in the cache.
enum { MAX_REMEMBERED = 32 };

void whr_specialized_unref(whr_specialized *specialized) {
  if (!specialized || !whr_refs_drop(&specialized->refs)) return;
  specialized->kernel.tag = WHR_TAG_DEAD;
  whr_binding_forget_everywhere(specialized->kernel.id, 1);
  whr_recipe_release(specialized->kernel.recipe);
  free(specialized);
}

void whr_specialized_forget(whr_kernel *origin) {
  whr_specialized *each, *next;
  LL_FOREACH_SAFE (origin->specialized, each, next) whr_specialized_unref(each);
}

static const whr_constant *constant_at(const whr_constant *constants, size_t index) {
  return (const whr_constant *)((const char *)constants + index * constants->struct_size);
}

static bool has_values(const whr_recipe *recipe, size_t count, const whr_constant *constants) {
  if (recipe->count != count) return false;
  for (size_t i = 0; i < count; i++) {
    const whr_value *ours = &recipe->values[i];
    whr_value theirs;
    if (whr_value_read(constant_at(constants, i), &theirs) != WHR_OK || !theirs.data ||
        theirs.size != ours->size || memcmp(theirs.data, ours->data, ours->size) != 0 ||
        theirs.flags != ours->flags || !whr_value_same_target(&theirs, ours))
      return false;
  }
  return true;
}

static whr_status add_value(whr_kernel *kernel, const whr_constant *constant) {
  whr_value value;
  WHR_TRY(whr_value_read(constant, &value));
  WHR_TRY(whr_value_check(&value, 1, &kernel->image));
  whr_recipe *before = kernel->recipe;
  whr_status status = whr_recipe_extend(before, NULL, &value, &kernel->recipe);
  whr_recipe_release(before);
  return status;
}

static whr_status create(whr_kernel *origin, size_t count, const whr_constant *constants,
                         whr_specialized **out_specialized) {
  whr_specialized *made = malloc(sizeof *made);
  if (!made) return whr_fail_no_memory();
  *made = (whr_specialized){.kernel = whr_kernel_derive(origin, whr_kernel_take_ids(1)), .refs = 1};
  whr_status status = WHR_OK;
  for (size_t i = 0; i < count && status == WHR_OK; i++)
    status = add_value(&made->kernel, constant_at(constants, i));
  if (status == WHR_OK) {
    *out_specialized = made;
    return status;
  }
  whr_recipe_release(made->kernel.recipe);
  free(made);
  return status;
}

// Under the origin's lock. The list is in the order of use, and `*out_dropped` has left it.
static whr_status find_or_create(whr_kernel *origin, size_t count, const whr_constant *constants,
                                 whr_specialized **out_dropped) {
  whr_specialized **link = &origin->specialized, *found = NULL;
  size_t passed = 0;
  while (*link && !has_values((*link)->kernel.recipe, count, constants) &&
         ++passed < MAX_REMEMBERED)
    link = &(*link)->next;
  if (*link && passed < MAX_REMEMBERED) {
    found = *link;
    *link = found->next;
  } else {
    WHR_TRY(create(origin, count, constants, &found));
    *out_dropped = *link;
    *link = NULL;
  }
  LL_PREPEND(origin->specialized, found);
  return WHR_OK;
}

whr_status whr_kernel_specialize(whr_kernel *kernel, size_t count, const whr_constant *constants,
                                 whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_TRY(whr_kernel_check_own(kernel));
  if (!count) {
    whr_kernel_retain(*out_kernel = kernel);
    return WHR_OK;
  }
  WHR_CHECK_POINTER(constants);
  whr_specialized *dropped = NULL;
  whr_lock_take(&kernel->lock);
  whr_status status = find_or_create(kernel, count, constants, &dropped);
  if (status == WHR_OK) whr_kernel_retain(*out_kernel = &kernel->specialized->kernel);
  whr_lock_drop(&kernel->lock);
  whr_specialized_unref(dropped);
  return status == WHR_OK ? status
                          : whr_fail_in(status, WHR_KERNEL_FORMAT, WHR_KERNEL_ARGS(kernel));
}
