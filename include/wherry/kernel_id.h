/// Kernels as a program's source knows them, from the catalogs of its registered units.
///
/// One kernel of the source can be several of the image, one for each way that it is launched, and
/// an inline one has a copy in many units. All of those are one id, and equal ids are one pointer.
/// An id keeps its kernels alive, so it stays valid when its library is closed.
#ifndef WHERRY_KERNEL_ID_H
#define WHERRY_KERNEL_ID_H

#include <wherry/registration.h>

typedef struct whr_kernel_id whr_kernel_id;

/// All that it points to lasts as long as the id, and none of it is retained.
typedef struct whr_kernel_id_info {
  size_t struct_size;
  const char *name; ///< for people; others may have it too
  size_t kernel_count;
  whr_kernel *const *kernels;
} whr_kernel_id_info;

/// Looks for `key` in `caller`, then in its library, then in all others. The caller, which may be
/// NULL and need not be registered, releases the id. Several in the first place that has any are
/// `WHR_ERROR_AMBIGUOUS_KERNEL`. It reads only the units that hold the answer.
WHR_API whr_status whr_kernel_id_find(const whr_unit *caller, const char *key,
                                      whr_kernel_id **out_id);

/// Stores at most `capacity` ids, which the caller releases, and sets `*out_count` to how many
/// there are. With a `name`, it lists only those that have it.
WHR_API whr_status whr_kernel_id_list(const char *name, size_t capacity, whr_kernel_id **out_ids,
                                      size_t *out_count);

WHR_API void whr_kernel_id_retain(whr_kernel_id *id);
WHR_API void whr_kernel_id_release(whr_kernel_id *id);
WHR_API whr_status whr_kernel_id_get_info(whr_kernel_id *id, whr_kernel_id_info *out_info);

#endif
