/// Device code that is linked into a program or library, as `wherry-c++` and `wherry_add_kernels`
/// leave it there.
///
/// Both structs are static data of that program or library. Its constructor registers a unit, which
/// reads nothing. The unit becomes an image when one of its kernels or exports is first asked for,
/// which static constructors and destructors may do.
#ifndef WHERRY_REGISTRATION_H
#define WHERRY_REGISTRATION_H

#include <wherry/status.h>

typedef struct whr_unit whr_unit;

/// One kernel of a unit, and the place where it is remembered.
typedef struct whr_site {
  whr_kernel *kernel; ///< starts as NULL. Read it with an acquiring load; if set, it is the answer
  whr_unit *unit;
  const char *name;
  void *state; ///< the runtime's; starts as NULL
} whr_site;

typedef enum whr_unit_flags {
  /// It exports nothing, so it need not be read to resolve another image's imports.
  WHR_UNIT_NO_EXPORTS = 1 << 0,
  /// All its kernels are there as SPIR-V. This and `WHR_UNIT_PTX` only guide the choice of a
  /// device.
  WHR_UNIT_SPIRV = 1 << 1
} whr_unit_flags;

/// A flag: all the unit's kernels are there as PTX for `target`, such as 70 for sm_70.
#define WHR_UNIT_PTX(target) ((uint64_t)(uint16_t)(target) << 32)

/// The fat binary of one object file.
struct whr_unit {
  size_t struct_size;
  const void *data;
  size_t size;
  const char *name;    ///< for messages
  const void *library; ///< `WHR_THIS_LIBRARY`: its units serve each other's imports first
  uint64_t flags;      ///< `whr_unit_flags`
  /// For <wherry/kernel_id.h>, or NULL: a line "<scope> <key> <name>" for each of `sites`. The
  /// scope is L if the key means the same in the whole library, and U if only in this unit. A site
  /// may be that of another unit of the library, whose copy of the kernel the linker has kept.
  const char *catalog;
  whr_site *const *sites;
  whr_unit *prev, *next; ///< these and `state` are the runtime's, and start as NULL
  void *state;
};

/// An address that only the program or shared library in which it is written has.
#define WHR_THIS_LIBRARY ((const void *)&whr_this_library)
extern char whr_this_library __asm__("__dso_handle") __attribute__((visibility("hidden")));

/// Lets the unit's kernels be found by name, and its exports serve other images. It allocates
/// nothing, and does nothing for a unit that is registered already.
WHR_API whr_status whr_unit_register(whr_unit *unit);

/// Gives the unit's image, which is borrowed: it lasts until the unit is unloaded, or for longer if
/// it is retained. The unit need not have been registered.
WHR_API whr_status whr_unit_get_image(whr_unit *unit, whr_image **out_image);

/// Gives the site's kernel, borrowed likewise, and remembers it there.
WHR_API whr_status whr_site_get_kernel(whr_site *site, whr_kernel **out_kernel);

/// Whether one of the unit's `sites` holds `kernel`.
WHR_API bool whr_unit_launches(const whr_unit *unit, whr_kernel *kernel);

/// Unregisters the unit and its image and resets its sites, for a library that is being closed.
/// Handles and launches stay valid, and a later `whr_site_get_kernel` reads the unit again. Accepts
/// NULL.
WHR_API void whr_unit_unload(whr_unit *unit);

/// The same, from a destructor. It waits for the host tasks of the unit's library, and no `dispose`
/// function of that library is called after it. It leaves a unit of the main program alone: that
/// stays mapped to the end, and other threads may still be launching its kernels.
WHR_API void whr_unit_finalize(whr_unit *unit);

/// Whether `device` takes a format of each registered unit whose flags name any; without such
/// units, whether it takes SPIR-V. It reads no unit. False for an invalid handle.
WHR_API bool whr_device_suits_units(whr_device *device);

/// Always `WHR_ERROR_NO_KERNEL`, with a message for a launch that `wherry-c++` did not compile.
WHR_API whr_status whr_site_report_missing(whr_kernel **out_kernel);

#endif
