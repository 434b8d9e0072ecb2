// Programs and their kernels: the values of a context's cache.
#ifndef WHR_RUNTIME_PROGRAM_H
#define WHR_RUNTIME_PROGRAM_H

#include "runtime/check.h"
#include "runtime/context.h"
#include "runtime/driver_program.h"
#include "runtime/hold.h"
#include "runtime/plan.h"

typedef struct whr_instance whr_instance;

typedef struct whr_program {
  whr_refs refs; ///< the cache's entries, and bundles
  whr_context *context;
  const whr_device *device;
  whr_plan *plan;
  uint64_t build_flags;
  whr_driver_program driver;
  struct whr_program *next_abandoned;
  whr_lock lock;        // guards `idle`
  whr_instance *idle[]; ///< for each kernel of the plan, the instances that are not lent
} whr_program;

/// One driver kernel. Its arguments are state, so each queue borrows an instance of its own.
struct whr_instance {
  // The borrower's, under its lock.
  UT_hash_handle hh;
  uint64_t kernel_id;
  uint64_t epoch; ///< the context's when the driver last heard of the slabs; 0 if it has not
  whr_hold hold;
  whr_lru_entry *entry;    ///< a reference, while it is lent
  whr_instance *next_idle; ///< or the next that was borrowed ahead

  whr_plugin_kernel *handle;
  whr_program *program;
  whr_instance **home; ///< its list in `idle`
  whr_checker checker; ///< its memos end the allocation
};

/// What a bundle has of one kernel for one device; without a kernel, of an image's exports.
struct whr_placement {
  whr_image *image;
  whr_kernel *kernel;
  whr_device *device;
  whr_recipe *recipe;
  // Of a kernel in an executable bundle.
  whr_program *program;
  size_t member, signature; ///< its indices in the plan, and in that member's kernels
};

/// Gives the entry of the plan's program, which the caller releases. On a miss it takes `spare`, if
/// that is not NULL and is the program wanted; else it builds. The caller holds no lock.
whr_status whr_program_acquire(whr_context *context, whr_device *device, whr_plan *plan,
                               whr_program *spare, bool pin, whr_lru_entry **out_entry);

/// Its context must be alive. Accepts NULL.
void whr_program_release(whr_program *program);

/// Tells the log and the trace.
void whr_program_note_eviction(const whr_program *program);

/// Destroys the programs that closing a library has left.
void whr_program_destroy_abandoned(whr_context *context);

/// A bundle's kernel's for `device`, or for the nearest device that it is a part of; else NULL.
const whr_placement *whr_kernel_placement(const whr_kernel *kernel, const whr_device *device);

/// The plan of any kind of kernel, which the caller releases.
whr_status whr_kernel_plan(const whr_kernel *kernel, const whr_device *device, whr_plan **out_plan);

/// Lends an instance of `kernel` for `device`, building its program on a miss. Holds no lock while
/// it builds, and the caller must hold none.
whr_status whr_instance_borrow(whr_context *context, whr_device *device, const whr_kernel *kernel,
                               bool pin, whr_instance **out_instance);

/// Lends another instance of the kernel that `model` is of. The caller holds a reference to
/// `entry`, its program's, which may have been evicted. Nothing is built.
whr_status whr_instance_borrow_like(whr_lru_entry *entry, const whr_instance *model,
                                    whr_instance **out_instance);

/// No unfinished command may use it: if its program has been evicted, this destroys that.
void whr_instance_return(whr_instance *instance);

/// Which programs `whr_program_matches` accepts. What is NULL or false asks nothing.
typedef struct whr_program_filter {
  const whr_device *device;
  const whr_image *image;   ///< one of its members is of this image
  const whr_kernel *kernel; ///< and has this kernel of that image
  const whr_plan *plan;
  const char *name; ///< one of its members has a kernel of this name
  bool plain;       ///< no recipe has changed it
} whr_program_filter;

/// A `whr_lru_filter` whose argument is a `whr_program_filter`.
bool whr_program_matches(const whr_lru_entry *entry, const void *filter);

/// Drops the programs that the image is part of from every context.
void whr_program_discard_image(const whr_image *image);

/// Drops the plan's programs if one of its images has been unregistered since it was made.
void whr_program_discard_if_stale(whr_context *context, const whr_plan *plan);

#endif
