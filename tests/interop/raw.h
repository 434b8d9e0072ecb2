// A driver, called as a vendor's library would call it. A call that fails ends the running test.
#ifndef WHR_TESTS_INTEROP_RAW_H
#define WHR_TESTS_INTEROP_RAW_H

#include <wherry/types.h>

typedef struct raw_driver {
  /// Comes first. These are the handles of a device and its platform.
  void (*start)(void *platform, void *device);
  void *(*new_context)(void);
  /// As little in order as the driver allows.
  void *(*new_queue)(void *context);
  /// One that `signal` finishes.
  void *(*new_event)(void *context);
  void (*signal)(void *event);
  void (*wait)(void *event);
  /// Does not wait.
  void (*copy)(void *queue, void *destination, const void *source, size_t size);

  /// These three are for the driver's own kind of memory. The last two do not wait.
  void *(*new_memory)(void *context, size_t size);
  void (*read)(void *queue, void *destination, void *memory, size_t size);
  void (*write)(void *queue, void *memory, const void *source, size_t size);

  void (*release)(whr_native_kind kind, void *handle, void *context);
} raw_driver;

#ifdef __cplusplus
extern "C" const raw_driver raw_opencl, raw_level_zero;
#else
extern const raw_driver raw_opencl, raw_level_zero;
#endif

#endif
