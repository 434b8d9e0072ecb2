// A plan is all that decides a program's code: its modules, how they are changed, and the options.
#ifndef WHR_RUNTIME_PLAN_H
#define WHR_RUNTIME_PLAN_H

#include "image/agreement.h"
#include "runtime/recipe.h"

#include <wherry/plugin.h>

/// A module on its way into a plan.
typedef struct whr_module {
  whr_image *image;
  const whr_variant *variant;
  const whr_recipe *recipe;
  bool from_registry;
} whr_module;

typedef struct whr_member {
  whr_image *image; ///< one of its `refs`
  const whr_variant *variant;
  size_t position;     ///< among the modules that the plan was made from
  size_t inverse;      ///< the index of the member whose `position` is this one's index
  size_t first_kernel; ///< how many the members before it have
  bool was_registered; ///< when the plan took the image up
  uint64_t *bits;      ///< for each slot; NULL if all keep the code's own
  bool *renamed;       ///< for each symbol; NULL if none is
} whr_member;

/// No field of a key is an address or is ever reused. Code that was compiled at run time goes by
/// its digest alone, so the same source finds the same program.
typedef struct whr_key_member {
  uint64_t image, variant;
  whr_digest digest;
} whr_key_member;

/// The context is left out because it owns the cache, and the kernel's name because a program owns
/// its kernels. After the members come the options and the changed constants.
typedef struct whr_program_key {
  uint64_t device, build_flags; ///< zero in a plan
  uint64_t is_plain;            ///< no recipe has changed anything
  uint64_t count;
  whr_key_member members[];
} whr_program_key;

/// It never changes, and is for no particular context or device.
typedef struct whr_plan {
  whr_refs refs;
  char *options;
  whr_program_key *key;
  size_t key_size;
  size_t kernel_count;
  size_t count;
  whr_member members[]; ///< by digest, so that neither the order of loading nor of use matters
} whr_plan;

/// The modules have one format and resolve each other's imports. Two different strong definitions
/// are `WHR_ERROR_LINK`.
whr_status whr_plan_create(size_t count, const whr_module *modules, whr_plan **out_plan);
void whr_plan_release(whr_plan *plan);

whr_key_member whr_key_member_of(const whr_image *image, const whr_variant *variant);

/// The index of the member that was module number `position`.
size_t whr_plan_find_member(const whr_plan *plan, size_t position);

/// `WHR_ERROR_LINK` if the two definitions of one name differ.
whr_status whr_check_same_definition(whr_agreements *known, const whr_module *a,
                                     const whr_module *b, const char *name);

/// The code for a driver, which lasts as long as the plan and until it is freed.
typedef struct whr_plan_code {
  size_t count;
  whr_plugin_module *modules;
  char **copies; ///< what to free: one for each member, and one more
} whr_plan_code;

/// PTX becomes one module, unless the driver `links_ptx`. Free the code after a failure too.
whr_status whr_plan_get_code(const whr_plan *plan, bool links_ptx, whr_plan_code *out_code);
void whr_plan_free_code(const whr_plan *plan, whr_plan_code *code);

/// The driver's name for a kernel of a member, which the caller frees; NULL if out of memory.
char *whr_plan_kernel_name(const whr_plan *plan, size_t member, const char *name);

#endif
