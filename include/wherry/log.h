/// What the runtime and its plugins have to say beside their errors.
#ifndef WHERRY_LOG_H
#define WHERRY_LOG_H

#include <wherry/status.h>

/// Each level includes those above it.
typedef enum whr_log_level {
  WHR_LOG_OFF = 0,
  WHR_LOG_ERROR = 1,   ///< a failure that no call can return at once, such as a lost device
  WHR_LOG_WARNING = 2, ///< something went wrong, and was worked around
  WHR_LOG_INFO = 3,    ///< devices, builds and the disk cache
  WHR_LOG_DEBUG = 4
} whr_log_level;

/// `message` has no final newline, and lasts for the call. Several threads may call at once, the
/// driver's among them, and with locks held: so it must not call Wherry, or wait for those who do.
typedef void (*whr_log_callback)(whr_log_level level, const char *message, void *data);

/// Sends the process's messages up to `level` to `callback`, in the place of any earlier one. NULL
/// ends that. Once this returns, the earlier callback is not running and is not called again.
/// `WHERRY_LOG` governs stderr alone. From a callback it is `WHR_ERROR_INVALID_VALUE`.
WHR_API whr_status whr_log_set_callback(whr_log_level level, whr_log_callback callback, void *data);

/// "off", "error", "warning", "info" or "debug"; "unknown" for anything else.
WHR_API const char *whr_log_level_name(whr_log_level level);

#endif
