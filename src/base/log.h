// Lines on stderr, up to the level that WHERRY_LOG asks for.
#ifndef WHR_BASE_LOG_H
#define WHR_BASE_LOG_H

#include "base/error.h"

#include <wherry/plugin.h>

/// Call it only once the settings are loaded.
void whr_log(whr_log_level level, const char *format, ...) WHR_PRINTF(2);

#endif
