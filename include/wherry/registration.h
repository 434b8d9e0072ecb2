/// Device code that is linked into a program or library, as `wherry-c++` leaves it there.
///
/// Both structs are static data of that program or library. Loading it runs nothing: a unit is read
/// when the first of its kernels is asked for, which static constructors and destructors may do.
#ifndef WHERRY_REGISTRATION_H
#define WHERRY_REGISTRATION_H

#include <wherry/status.h>

/// The fat binary of one object file.
typedef struct whr_unit {
  const void *data;
  size_t size;
  const char *name; ///< for messages
  void *state;      ///< the runtime's; starts as NULL
} whr_unit;

/// One kernel of a unit, and the place where it is remembered.
typedef struct whr_site {
  whr_kernel *kernel; ///< starts as NULL. Read it with an acquiring load; if set, it is the answer
  whr_unit *unit;
  const char *name;
  void *state; ///< the runtime's; starts as NULL
} whr_site;

/// Gives the site's kernel and remembers it there. It is borrowed: it lasts until the unit is
/// unloaded, or for longer if it is retained.
WHR_API whr_status whr_site_get_kernel(whr_site *site, whr_kernel **out_kernel);

/// Releases the unit's image and resets its sites, for a library that is being closed. Launches
/// already submitted finish unharmed, and a later `whr_site_get_kernel` reads the unit again.
/// Accepts NULL.
WHR_API void whr_unit_unload(whr_unit *unit);

/// The same, from a destructor. It leaves a unit of the main program alone: that stays mapped to
/// the end, and other threads may still be launching its kernels.
WHR_API void whr_unit_finalize(whr_unit *unit);

/// Always `WHR_ERROR_NO_KERNEL`, with a message for a launch that `wherry-c++` did not compile.
WHR_API whr_status whr_site_report_missing(whr_kernel **out_kernel);

#endif
