// Programs and their kernels: the values of a context's cache.
#ifndef WHR_RUNTIME_PROGRAM_H
#define WHR_RUNTIME_PROGRAM_H

#include "runtime/check.h"
#include "runtime/context.h"
#include "runtime/hold.h"

/// The context is left out because it owns the cache, and the kernel's name because a program owns
/// its kernels. No field is an address or is ever reused.
typedef struct whr_program_key {
  uint64_t device;
  uint64_t image;
  uint64_t variant;
  uint64_t build_flags;
} whr_program_key;

typedef struct whr_instance whr_instance;

typedef struct whr_program {
  whr_context *context;
  whr_image *image;
  const whr_variant *variant;
  uint64_t build_flags;
  whr_plugin_program *handle;
  whr_lock lock;        // guards `idle`
  whr_instance *idle[]; ///< for each kernel of the variant, the instances that are not lent
} whr_program;

/// One driver kernel. Its arguments are state, so each queue borrows an instance of its own.
struct whr_instance {
  // The borrower's, under its lock.
  UT_hash_handle hh;
  uint64_t kernel_id;
  uint64_t epoch; ///< the context's when the driver last heard of the slabs; 0 if it has not
  whr_hold hold;
  whr_lru_entry *entry; ///< a reference, while it is lent
  whr_instance *next_idle;

  whr_plugin_kernel *handle;
  whr_program *program;
  whr_checker checker; ///< its memos end the allocation
};

/// Lends an instance of `kernel` for `device`, building its program on a miss. Holds no lock while
/// it builds, and the caller must hold none.
whr_status whr_instance_borrow(whr_context *context, whr_device *device, const whr_kernel *kernel,
                               bool pin, whr_instance **out_instance);

/// No unfinished command may use it: if its program has been evicted, this destroys that.
void whr_instance_return(whr_instance *instance);

/// Which programs `whr_program_matches` accepts. A NULL `device` or `kernel` is any.
typedef struct whr_program_filter {
  const whr_device *device;
  const whr_image *image;
  const whr_kernel *kernel;
} whr_program_filter;

/// A `whr_lru_filter` whose argument is a `whr_program_filter`.
bool whr_program_matches(const void *key, const void *filter);

/// The cache's destroy hook.
void whr_program_destroy(void *value);

/// Drops the image's programs from every context.
void whr_program_discard_image(const whr_image *image);

#endif
