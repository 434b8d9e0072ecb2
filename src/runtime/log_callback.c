#include "base/log.h"
#include "runtime/fork.h"

whr_status whr_log_set_callback(whr_log_level level, whr_log_callback callback, void *data) {
  WHR_CHECK_PROCESS();
  return whr_log_listen(level, callback, data);
}
