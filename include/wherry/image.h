/// Images (fat binaries) and the kernels in them. Neither belongs to a context or needs a device.
#ifndef WHERRY_IMAGE_H
#define WHERRY_IMAGE_H

#include <wherry/status.h>

typedef struct whr_image_desc {
  size_t struct_size;
  const void *data; ///< an OffloadBinary (v1 or v2) or a bare SPIR-V module, at any alignment
  size_t size;
  const char *name; ///< for messages; "image <id>" if NULL
} whr_image_desc;

typedef struct whr_image_info {
  size_t struct_size;
  uint64_t id;      ///< never given to another image
  const char *name; ///< lasts as long as the image
  uint32_t formats; ///< the `whr_format`s of its variants
  size_t kernel_count;
} whr_image_info;

typedef struct whr_kernel_info {
  size_t struct_size;
  const char *name; ///< lasts as long as the kernel
  whr_image *image; ///< not retained
  size_t arg_count;
  size_t required_local[3]; ///< the group size that the kernel demands, or zeros
  uint64_t features;        ///< the `whr_feature`s that its module needs
  whr_kernel *origin; ///< the image's own kernel, if this is a bundle's or specialized; else itself
  whr_bundle *bundle; ///< that it came from, or NULL; neither is retained
  uint32_t required_sub_group; ///< the sub-group size that the kernel demands, or 0
  uint64_t aspects; ///< those that a SYCL kernel's device_has lists: bit n is `sycl::aspect` n
  /// For people: a SYCL kernel's name type, its functor, or "lambda in main at app.cpp:12"; else
  /// `name`. It lasts as long, need not be unique, and its wording may change.
  const char *readable_name;
} whr_kernel_info;

typedef struct whr_arg_info {
  size_t struct_size;
  whr_arg_kind kind; ///< 0 if no `whr_arg` can carry it (a texture), or the image does not say
  size_t size;       ///< of a value; 0 for other kinds, or if the image does not say
} whr_arg_info;

typedef enum whr_constant_flags {
  /// It is no error that the code lacks the constant, which may be in code that is linked later.
  WHR_CONSTANT_OPTIONAL = 1 << 0
} whr_constant_flags;

/// A SpecId that is not listed and cannot be set. Its 32-bit constant becomes 1 on a driver that
/// runs each sub-group function as a barrier of the whole work-group.
#define WHR_CONSTANT_ID_LOCKSTEP 0x7fff5701U

/// The value of a specialization constant, scalar or composite. A composite is laid out as in
/// OpenCL C, and its id is that of its first scalar.
typedef struct whr_constant {
  size_t struct_size;
  const char *name; ///< if NULL, it goes by `id`
  uint32_t id;      ///< a SpecId
  uint32_t flags;   ///< `whr_constant_flags`
  const void *data;
  size_t size;      ///< must be the constant's; a bool has 1
  whr_image *image; ///< if not NULL, the value is for this image's code alone; not retained
} whr_constant;

/// Reads, checks and registers an image: its kernels can be found by name, and its exports serve
/// the imports of other images. The bytes are copied; nothing is built until a kernel is used.
WHR_API whr_status whr_image_create(const whr_image_desc *desc, whr_image **out_image);

/// The same from a file, whose path becomes the name.
WHR_API whr_status whr_image_load(const char *path, whr_image **out_image);

WHR_API void whr_image_retain(whr_image *image);

/// Kernels keep their image alive. When the last of them all is released, the image's programs
/// leave every context's cache, pinned or not. Launches already submitted finish unharmed.
WHR_API void whr_image_release(whr_image *image);

/// Does at once what the last release would: the image is no longer searched, and every program
/// that it is part of leaves every cache. Its handles stay valid, and its kernels can still be
/// launched. Accepts NULL, and an image that is not registered.
WHR_API void whr_image_unregister(whr_image *image);

WHR_API whr_status whr_image_get_info(whr_image *image, whr_image_info *out_info);

/// Gives the kernel called `name`, which the caller releases. It serves every context, device and
/// thread, so look it up once and keep it. A `readable_name` will do if just one kernel has it.
WHR_API whr_status whr_image_get_kernel(whr_image *image, const char *name,
                                        whr_kernel **out_kernel);

/// The same by position, from 0 to `kernel_count - 1`.
WHR_API whr_status whr_image_get_kernel_at(whr_image *image, size_t index, whr_kernel **out_kernel);

/// Looks `name` up in every registered image. If several define it, this is
/// `WHR_ERROR_AMBIGUOUS_KERNEL` and the message names them all.
WHR_API whr_status whr_kernel_find(const char *name, whr_kernel **out_kernel);

/// Gives an image's `kernel` with these values for its specialization constants, as a kernel of its
/// own that the caller releases. Each set of values is a program in the cache. Asking again for
/// values that were asked for lately allocates nothing. All `constants` have one `struct_size`.
WHR_API whr_status whr_kernel_specialize(whr_kernel *kernel, size_t count,
                                         const whr_constant *constants, whr_kernel **out_kernel);

/// `WHR_OK` if the image holds code of `kernel` that `device` can run; else the error that a launch
/// would give. Builds nothing.
WHR_API whr_status whr_kernel_check_device(whr_kernel *kernel, whr_device *device);

WHR_API void whr_kernel_retain(whr_kernel *kernel);
WHR_API void whr_kernel_release(whr_kernel *kernel);

/// These two describe the kernel as the image's preferred format has it.
WHR_API whr_status whr_kernel_get_info(whr_kernel *kernel, whr_kernel_info *out_info);
WHR_API whr_status whr_kernel_get_arg_info(whr_kernel *kernel, size_t index,
                                           whr_arg_info *out_info);

#endif
