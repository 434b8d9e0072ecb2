/// Handles, and the plain types that the C API and the plugin ABI share.
#ifndef WHERRY_TYPES_H
#define WHERRY_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WHR_VERSION_MAJOR 0
#define WHR_VERSION_MINOR 1
#define WHR_VERSION_PATCH 0

#ifdef __cplusplus
#define WHR_API extern "C" __attribute__((visibility("default")))
#else
#define WHR_API extern __attribute__((visibility("default")))
#endif

typedef struct whr_platform whr_platform;
typedef struct whr_device whr_device;
typedef struct whr_context whr_context;
typedef struct whr_queue whr_queue;
typedef struct whr_event whr_event;
typedef struct whr_image whr_image;
typedef struct whr_kernel whr_kernel;
typedef struct whr_buffer whr_buffer;
typedef struct whr_graph whr_graph;
typedef struct whr_graph_exec whr_graph_exec;
typedef struct whr_bundle whr_bundle;

/// The forms of device code. Each is one bit, so that a set of them fits a `uint32_t`.
typedef enum whr_format {
  WHR_FORMAT_SPIRV = 1 << 0,
  WHR_FORMAT_NATIVE = 1 << 1, ///< one driver's own binary for one architecture
  WHR_FORMAT_PTX = 1 << 2,
  WHR_FORMAT_OPENCL_C = 1 << 3
} whr_format;

/// What a device may have and a kernel may need. Each is one bit of a `uint64_t`.
typedef enum whr_feature {
  WHR_FEATURE_FP16 = 1 << 0,
  WHR_FEATURE_FP64 = 1 << 1,
  WHR_FEATURE_ATOMIC64 = 1 << 2,
  WHR_FEATURE_FLOAT_ATOMICS = 1 << 3,
  WHR_FEATURE_SUB_GROUPS = 1 << 4,
  WHR_FEATURE_GENERIC_POINTERS = 1 << 5,
  WHR_FEATURE_TEXTURES = 1 << 6,       ///< OpenCL's images and samplers; no device reports them
  WHR_FEATURE_DEVICE_ENQUEUE = 1 << 7, ///< with pipes; no device reports them
  WHR_FEATURE_DEVICE_MEMORY = 1 << 16,
  WHR_FEATURE_HOST_MEMORY = 1 << 17,
  WHR_FEATURE_SHARED_MEMORY = 1 << 18,
  WHR_FEATURE_PROFILING = 1 << 19
} whr_feature;

typedef enum whr_memory_kind {
  WHR_MEMORY_UNKNOWN = 0, ///< not allocated from the context asked
  WHR_MEMORY_DEVICE = 1,  ///< for kernels on one device; the host reaches it by copies only
  WHR_MEMORY_HOST = 2,    ///< stays on the host, and every device of the context can reach it
  WHR_MEMORY_SHARED = 3   ///< moves between the host and one device
} whr_memory_kind;

typedef enum whr_arg_kind {
  WHR_ARG_VALUE = 1,   ///< `size` bytes at `data`: a scalar, vector or struct
  WHR_ARG_POINTER = 2, ///< `data` itself, for a global or constant pointer; `size` is 0
  WHR_ARG_LOCAL = 3    ///< `size` bytes of work-group memory; `data` is NULL
} whr_arg_kind;

/// One kernel argument. Its bytes are copied before the launch call returns.
typedef struct whr_arg {
  uint32_t kind; ///< a `whr_arg_kind`
  uint32_t size;
  const void *data;
} whr_arg;

/// The work-items of a launch. Dimension 0 varies fastest, and entries past `dimensions` are
/// ignored.
typedef struct whr_range {
  uint32_t dimensions; ///< 1 to 3
  size_t global[3];    ///< work-items in all; a zero makes the launch do nothing
  size_t local[3];     ///< work-items a group, dividing `global`; all zero to have them chosen
  size_t offset[3];    ///< added to every global id
} whr_range;

/// The objects that have a twin in the driver.
typedef enum whr_native_kind {
  WHR_NATIVE_PLATFORM = 1,
  WHR_NATIVE_DEVICE = 2,
  WHR_NATIVE_CONTEXT = 3,
  WHR_NATIVE_QUEUE = 4,
  WHR_NATIVE_EVENT = 5,
  WHR_NATIVE_PROGRAM = 6,
  WHR_NATIVE_KERNEL = 7,
  WHR_NATIVE_MEMORY = 8
} whr_native_kind;

/// The loaded library's version, such as "0.1.0".
WHR_API const char *whr_version(void);

/// "spirv", "native", "ptx" or "opencl-c"; "unknown" for anything else.
WHR_API const char *whr_format_name(whr_format format);

/// The name of one feature bit, such as "fp64"; NULL if the bit has no meaning.
WHR_API const char *whr_feature_name(uint64_t feature);

#endif
