// Images and their kernels. All but the counts is fixed at creation.
#ifndef WHR_RUNTIME_IMAGE_H
#define WHR_RUNTIME_IMAGE_H

#include "base/hash.h"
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

/// Lives inside its image, and shares its count of users.
struct whr_kernel {
  whr_tag tag;
  uint64_t id; ///< never reused, so a queue may remember it after the kernel has died
  const char *name;
  whr_image *image;
  whr_definition *definitions;
  UT_hash_handle hh;
};

struct whr_image {
  whr_tag tag;
  whr_refs users; ///< handles to it and its kernels; together they are one of `refs`
  whr_refs refs;  ///< the others are programs, which can outlive the users
  uint64_t id;
  char *name;
  whr_fatbin fatbin;
  whr_definition *definitions;
  size_t kernel_count;
  whr_kernel *kernels, *kernels_by_name;
  whr_image *prev, *next; // guarded by the lock of the list of live images
};

/// Where an image comes from, if not from the user's `whr_image_create`.
typedef struct whr_image_origin {
  const void *library; ///< images with the same one resolve their imports among themselves first
  bool compiled;       ///< at run time: it is not registered, and equal code shares programs
  bool unrepeatable;   ///< what it builds to depends on more than its bytes, so nothing is shared
} whr_image_origin;

whr_status whr_image_create_from(const whr_image_desc *desc, whr_image_origin origin,
                                 whr_image **out_image);

/// Drops one of `refs`.
void whr_image_unref(whr_image *image);

/// Names a kernel in a message.
#define WHR_KERNEL_FORMAT "kernel '%s' of '%s'"
#define WHR_KERNEL_ARGS(kernel) (kernel)->name, (kernel)->image->name

#endif
