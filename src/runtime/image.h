// Images and their kernels.
#ifndef WHR_RUNTIME_IMAGE_H
#define WHR_RUNTIME_IMAGE_H

#include "base/hash.h"
#include "base/lock.h"
#include "base/refs.h"
#include "image/fatbin.h"
#include "runtime/handle.h"

#include <wherry/image.h>

/// A kernel as one variant has it.
typedef struct whr_definition {
  const whr_variant *variant;
  const whr_signature *signature;
  struct whr_definition *next; ///< the next best
} whr_definition;

typedef struct whr_recipe whr_recipe;
typedef struct whr_placement whr_placement;
typedef struct whr_specialized whr_specialized;

/// An image's own kernel lives inside it, and shares its count of users. A bundle's lives inside
/// the bundle in the same way. The third kind is in specialize.h.
struct whr_kernel {
  whr_tag tag;
  uint64_t id; ///< never reused, so a queue may remember it after the kernel has died
  const char *name;
  whr_image *image;
  whr_definition *definitions;
  whr_kernel *origin; ///< the image's own, which may be this one

  whr_recipe *recipe; ///< of a specialized kernel
  whr_bundle *bundle;
  size_t placement_count; ///< of a bundle's, one for each device that it is there for
  const whr_placement *placements;

  // Of an image's own.
  atomic_bool was_launched;
  whr_lock lock; // guards `specialized`
  whr_specialized *specialized;
  UT_hash_handle hh;
};

/// Where an image comes from, if not from the user's `whr_image_create`.
typedef struct whr_image_origin {
  const void *library; ///< images with the same one resolve their imports among themselves first
  bool compiled;       ///< at run time: it is not registered, and equal code shares programs
  bool unrepeatable;   ///< what it builds to depends on more than its bytes, so nothing is shared
} whr_image_origin;

/// All but the atomics and the registration is fixed at creation.
struct whr_image {
  whr_tag tag;
  whr_refs users; ///< handles to it and its kernels; together they are one of `refs`
  whr_refs refs;  ///< the others are plans, which can outlive the users
  uint64_t id;
  char *name;
  whr_image_origin origin;
  whr_fatbin fatbin;
  whr_definition *definitions;
  size_t kernel_count;
  whr_kernel *kernels, *kernels_by_name;

  atomic_bool was_built;  // alone and unchanged
  atomic_bool registered; // written, like the links, under the lock of the registered images
  whr_image *prev, *next;
};

whr_status whr_image_create_from(const whr_image_desc *desc, whr_image_origin origin,
                                 whr_image **out_image);

/// Drops one of `refs`.
void whr_image_unref(whr_image *image);

/// Calls `visit` for each registered image, under their lock. It may add one of `refs`.
void whr_images_visit(void (*visit)(whr_image *image, void *argument), void *argument);

/// Not retained; NULL if there is none.
whr_kernel *whr_image_find_kernel(const whr_image *image, const char *name);

/// The first of `count` new ids in a row.
uint64_t whr_kernel_take_ids(size_t count);

/// A kernel that is `origin` in all but its id.
whr_kernel whr_kernel_derive(whr_kernel *origin, uint64_t id);

/// Checks that it is a kernel as its image gave it.
whr_status whr_kernel_check_own(const whr_kernel *kernel);

/// Appends the names of the first few to the error message.
void whr_kernels_list(size_t count, const whr_kernel *kernels);

/// Makes the error message say that `first` and `rival` both have `name`. If `first` is NULL, it
/// adds one more rival.
void whr_kernel_blame_rivals(const char *name, const whr_kernel *first, const whr_kernel *rival);

const char *whr_kernel_title(const whr_kernel *kernel);

/// Names a kernel in a message.
#define WHR_KERNEL_FORMAT "kernel '%s' of '%s'"
#define WHR_KERNEL_ARGS(kernel) whr_kernel_title(kernel), (kernel)->image->name

#endif
