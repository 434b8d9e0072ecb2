/// The process that Wherry is in.
#ifndef WHERRY_PROCESS_H
#define WHERRY_PROCESS_H

#include <wherry/status.h>

/// `WHR_ERROR_FORKED` in a process that was forked after its parent's first call that needs a
/// device, since no driver survives that. There, every call gives this error, except that retains,
/// releases and frees do nothing, and those that read a handle's fixed facts still work.
WHR_API whr_status whr_process_check(void);

#endif
