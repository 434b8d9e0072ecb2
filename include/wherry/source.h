/// Code that is compiled at run time, and the settings of a build. See <wherry/bundle.h>.
#ifndef WHERRY_SOURCE_H
#define WHERRY_SOURCE_H

#include <wherry/status.h>

typedef enum whr_language {
  WHR_LANGUAGE_OPENCL_C = 1,
  WHR_LANGUAGE_SPIRV = 2,
  WHR_LANGUAGE_SYCL = 3
} whr_language;

/// A file that exists in memory only, for the source to #include.
typedef struct whr_include {
  const char *name;
  const char *text;
  size_t size; ///< 0 if `text` ends with a NUL
} whr_include;

typedef struct whr_source_desc {
  size_t struct_size;
  whr_language language;
  const void *data;
  size_t size;      ///< 0 if `data` is text that ends with a NUL
  const char *name; ///< for messages; "source" if NULL
  size_t include_count;
  const whr_include *includes;
} whr_source_desc;

typedef struct whr_build_desc {
  size_t struct_size;
  size_t device_count; ///< 0 for all of the bundle's
  whr_device *const *devices;
  size_t option_count;
  const char *const *options; ///< each is one argument of the compiler
  size_t registered_name_count;
  /// For SYCL source: C++ expressions that name kernels, such as "ns::add<int>". Each is
  /// instantiated, and its kernel can be asked for by that very text.
  const char *const *registered_names;
} whr_build_desc;

/// `WHR_OK` if source in `language` can be made executable for `device`; else
/// `WHR_ERROR_UNSUPPORTED`, and the message says what is missing.
WHR_API whr_status whr_device_can_build(whr_device *device, whr_language language);

/// The same for compiling it to an object bundle.
WHR_API whr_status whr_device_can_compile(whr_device *device, whr_language language);

/// Whether OpenCL C that is built for `device` can use `name`: a version such as "CL3.0", a feature
/// such as "__opencl_c_fp64" or an extension such as "cl_khr_fp16". If so, `*out_version`, which
/// may be NULL, gets its version as OpenCL packs one: major << 22 | minor << 12 | patch.
WHR_API bool whr_device_has_opencl_c(whr_device *device, const char *name, uint32_t *out_version);

#endif
