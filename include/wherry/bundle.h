/// Bundles: device code on its way from source to a program, for some devices of one context.
///
///     source ─┬─ compile ─> object ─ link ─┬─> executable
///     input  ─┴─────────── build ──────────┘
///
/// Each step gives a new bundle, which the caller releases, and leaves its inputs as they were. A
/// bundle keeps its context and its images alive. An executable one also keeps its programs: they
/// are in the context's cache and count towards its limits, but if they are evicted or their images
/// unregistered, its kernels still run without another build.
#ifndef WHERRY_BUNDLE_H
#define WHERRY_BUNDLE_H

#include <wherry/image.h>
#include <wherry/source.h>

typedef enum whr_bundle_state {
  WHR_BUNDLE_SOURCE = 1,
  WHR_BUNDLE_INPUT = 2,     ///< images, whose specialization constants can still be set
  WHR_BUNDLE_OBJECT = 3,    ///< compiled, with its imports still open
  WHR_BUNDLE_EXECUTABLE = 4 ///< built for each of its devices
} whr_bundle_state;

/// What goes into an input bundle: whole images, with what they export, and single kernels. A
/// kernel is there for those of the devices that can run it, and is left out if none can.
typedef struct whr_bundle_desc {
  size_t struct_size;
  size_t device_count; ///< 0 for all of the context's
  whr_device *const *devices;
  size_t image_count;
  whr_image *const *images;
  size_t kernel_count;
  whr_kernel *const *kernels; ///< as their images gave them
} whr_bundle_desc;

/// All that it points to lasts as long as the bundle, and none of it is retained.
typedef struct whr_bundle_info {
  size_t struct_size;
  whr_bundle_state state;
  whr_language language; ///< of a source bundle; else 0
  whr_context *context;
  size_t device_count;
  whr_device *const *devices;
  size_t image_count; ///< those that it was made from, without the ones that linking added
  whr_image *const *images;
  size_t kernel_count;        ///< 0 in a source bundle
  whr_kernel *const *kernels; ///< as their images have them: see `whr_bundle_get_kernel_of`
  const char *log;            ///< what the compilers said in the step that made it; never NULL
  bool has_constants;         ///< whether any of its code reads a specialization constant
} whr_bundle_info;

WHR_API whr_status whr_bundle_create(whr_context *context, const whr_bundle_desc *desc,
                                     whr_bundle **out_bundle);

/// Copies the source and compiles nothing. It is for all of the context's devices.
WHR_API whr_status whr_bundle_create_from_source(whr_context *context, const whr_source_desc *desc,
                                                 whr_bundle **out_bundle);

/// Makes an object bundle of a source or input one. Here and below `desc` may be NULL. Code that a
/// compiler rejects is `WHR_ERROR_BUILD`, with its log in the message.
WHR_API whr_status whr_bundle_compile(whr_bundle *bundle, const whr_build_desc *desc,
                                      whr_bundle **out_bundle);

/// Makes an executable bundle of object bundles of one context, by default for the devices that
/// they all have. An import is looked for in these bundles, then in the registered images. A
/// missing symbol, or two different strong definitions of one, is `WHR_ERROR_LINK`.
WHR_API whr_status whr_bundle_link(size_t count, whr_bundle *const *bundles,
                                   const whr_build_desc *desc, whr_bundle **out_bundle);

/// Compiles and links in one step.
WHR_API whr_status whr_bundle_build(whr_bundle *bundle, const whr_build_desc *desc,
                                    whr_bundle **out_bundle);

/// The union of bundles of one context and one state, other than source. Nothing is linked. Where
/// several have the same kernel for a device, the first one's is taken.
WHR_API whr_status whr_bundle_join(size_t count, whr_bundle *const *bundles,
                                   whr_bundle **out_bundle);

WHR_API void whr_bundle_retain(whr_bundle *bundle);
WHR_API void whr_bundle_release(whr_bundle *bundle);
WHR_API whr_status whr_bundle_get_info(whr_bundle *bundle, whr_bundle_info *out_info);

/// Sets a constant in an input bundle, or in a source bundle of SPIR-V, for all of its code.
WHR_API whr_status whr_bundle_set_constant(whr_bundle *bundle, const whr_constant *constant);

/// Writes to `out_data`, which may be NULL, the `constant->size` bytes that the constant has in
/// this bundle: those that were set, else the code's default. It leaves them alone if there is
/// neither.
/// `*out_used`, which may be NULL, gets whether the bundle's code has the constant.
WHR_API whr_status whr_bundle_get_constant(whr_bundle *bundle, const whr_constant *constant,
                                           void *out_data, bool *out_used);

/// Whether the bundle has an image's `kernel` for `device`, or for any device if that is NULL.
WHR_API bool whr_bundle_has_kernel(whr_bundle *bundle, whr_kernel *kernel, whr_device *device);

/// Finds one of the bundle's `kernels` by its name, or by one of its `registered_names`. It is not
/// retained. If several of the bundle's images define the name, this is
/// `WHR_ERROR_AMBIGUOUS_KERNEL`.
WHR_API whr_status whr_bundle_find_kernel(whr_bundle *bundle, const char *name,
                                          whr_kernel **out_kernel);

/// Gives an executable bundle's counterpart of an image's `kernel`, to launch. It keeps the bundle
/// alive until the caller releases it, and runs in the bundle's context only. Allocates nothing.
WHR_API whr_status whr_bundle_get_kernel_of(whr_bundle *bundle, whr_kernel *kernel,
                                            whr_kernel **out_kernel);

/// The two above in one step.
WHR_API whr_status whr_bundle_get_kernel(whr_bundle *bundle, const char *name,
                                         whr_kernel **out_kernel);

#endif
