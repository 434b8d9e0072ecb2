// Messages for stderr, up to the level that WHERRY_LOG asks for, and for the program's callback.
#ifndef WHR_BASE_LOG_H
#define WHR_BASE_LOG_H

#include "base/error.h"

#include <wherry/log.h>

/// Call it only once the settings are loaded.
void whr_log(whr_log_level level, const char *format, ...) WHR_PRINTF(2);

/// All of `whr_log_set_callback` but its check of the process.
whr_status whr_log_listen(whr_log_level level, whr_log_callback callback, void *data);

#endif
