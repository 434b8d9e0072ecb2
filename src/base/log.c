#include "base/log.h"

#include "base/settings.h"

#include <stdarg.h>
#include <stdio.h>

void whr_log(whr_log_level level, const char *format, ...) {
  static const char *const names[] = {"", "error", "warning", "info", "debug"};
  if (level == WHR_LOG_OFF || (size_t)level > whr_setting_get(WHR_SETTING_LOG)->number) return;
  va_list args;
  va_start(args, format);
  flockfile(stderr);
  (void)fprintf(stderr, "wherry: %s: ", names[level]);
  (void)vfprintf(stderr, format, args);
  (void)fputc('\n', stderr);
  funlockfile(stderr);
  va_end(args);
}
