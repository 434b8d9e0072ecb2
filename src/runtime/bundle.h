// A bundle is a table of placements: which kernels it has for which devices, and how they are
// built.
#ifndef WHR_RUNTIME_BUNDLE_H
#define WHR_RUNTIME_BUNDLE_H

#include "base/list.h"
#include "runtime/program.h"
#include "runtime/source.h"

#include <wherry/bundle.h>

typedef struct whr_bundle_alias {
  whr_kernel *kernel;
  char name[];
} whr_bundle_alias;

typedef struct whr_bundle_native whr_bundle_native;

/// All but the recipes is fixed once it has been sealed.
struct whr_bundle {
  whr_tag tag;
  whr_refs refs; ///< its users', and its kernels' users'
  whr_bundle_state state;
  whr_context *context;
  whr_list devices;
  whr_language language;
  whr_source *source;
  char *log;
  bool has_constants;
  whr_list aliases;

  whr_lock lock; // guards `natives`, `recipe`, and the placements' recipes
  whr_bundle_native *natives;
  whr_recipe *recipe; ///< what was set in the bundle as a whole
  size_t placement_count;
  whr_placement *placements; ///< by image, kernel and device; each is a user of its image

  whr_list images, origins; ///< those of the placements, once each
  whr_kernel *kernels;      ///< for each origin, one with its placements
};

/// An empty bundle without devices, which the caller releases even if it is never sealed.
whr_status whr_bundle_start(whr_context *context, whr_bundle_state state, whr_bundle **out_bundle);

/// Gives it `devices`, or if there are none, all of `allowed`. They must be among those.
whr_status whr_bundle_set_devices(whr_bundle *bundle, size_t count, whr_device *const *devices,
                                  const whr_list *allowed);

/// These add for each of the bundle's devices.
whr_status whr_bundle_add_image(whr_bundle *bundle, whr_image *image);
whr_status whr_bundle_add_bundle(whr_bundle *bundle, whr_bundle *other);
whr_status whr_bundle_add_alias(whr_bundle *bundle, const char *name, whr_kernel *kernel);
whr_status whr_bundle_add_log(whr_bundle *bundle, const char *text);

/// Extends every recipe, or after a failure none.
whr_status whr_bundle_extend(whr_bundle *bundle, const char *options, const whr_value *value);

/// Sorts the placements, drops the repeated ones, and lists the images and kernels. If it `builds`,
/// the programs are built on the way.
whr_status whr_bundle_seal(whr_bundle *bundle, bool builds);

/// Hands the bundle out, or releases it if `status` is a failure.
whr_status whr_bundle_finish(whr_status status, whr_bundle *bundle, whr_bundle **out_bundle);

/// Two steps of sealing. A kernel that the driver turns out not to have is left without a program.
whr_status whr_bundle_build_programs(whr_bundle *bundle);
void whr_bundle_note_constants(whr_bundle *bundle);

/// The bundle's counterpart of an image's kernel, or NULL.
whr_kernel *whr_bundle_find(const whr_bundle *bundle, const whr_kernel *origin);

/// Lets go of the driver's handles that the bundle has lent or was made from.
void whr_bundle_drop_natives(whr_bundle *bundle);

const char *whr_bundle_state_name(whr_bundle_state state);

#endif
