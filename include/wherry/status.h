/// Status codes and error messages.
#ifndef WHERRY_STATUS_H
#define WHERRY_STATUS_H

#include <wherry/types.h>

/// Later releases may add codes: treat any value but `WHR_OK` as a failure.
typedef enum whr_status {
  WHR_OK = 0,
  WHR_ERROR_INVALID_VALUE = 1,
  WHR_ERROR_INVALID_HANDLE = 2,   ///< null, of another type, or foreign to the context
  WHR_ERROR_INVALID_POINTER = 3,  ///< not a live allocation of the context, or past its end
  WHR_ERROR_INVALID_IMAGE = 4,    ///< a damaged container or module
  WHR_ERROR_INVALID_ARGUMENT = 5, ///< a kernel argument of the wrong count, kind or size
  WHR_ERROR_INVALID_RANGE = 6,
  WHR_ERROR_INVALID_SETTING = 7,
  WHR_ERROR_NO_DEVICE = 8,
  WHR_ERROR_NO_KERNEL = 9,
  WHR_ERROR_AMBIGUOUS_KERNEL = 10,
  WHR_ERROR_NO_VARIANT = 11,  ///< the image holds no code that the device takes
  WHR_ERROR_UNSUPPORTED = 12, ///< the device or this release lacks a feature
  WHR_ERROR_BUILD = 13,       ///< the message holds the build log
  WHR_ERROR_OUT_OF_HOST_MEMORY = 14,
  WHR_ERROR_OUT_OF_DEVICE_MEMORY = 15,
  WHR_ERROR_DEVICE_LOST = 16, ///< final for the context: release it and make another
  WHR_ERROR_DRIVER = 17,      ///< any other refusal; the message names the driver's call and code
  WHR_ERROR_IO = 18,
  WHR_ERROR_HOST_TASK = 19, ///< a host task said that it failed
  WHR_ERROR_LINK = 20,      ///< a symbol that is missing, or has two different definitions
  WHR_ERROR_RECORDING = 21, ///< it cannot be recorded, or done during a recording; see graph.h
  WHR_ERROR_FORKED = 22,    ///< final for the process; see process.h
  WHR_ERROR_DEADLOCK = 23,  ///< a host task waits for itself, or for what must follow it
  WHR_ERROR_EXITING = 24    ///< exit handlers have destroyed the part of the driver that it needs
} whr_status;

/// The enumerator's name, such as "WHR_ERROR_BUILD".
WHR_API const char *whr_status_name(whr_status status);

/// The cause of the calling thread's latest failure. Never NULL, and valid until that thread's
/// next call to Wherry.
WHR_API const char *whr_last_error(void);

#endif
