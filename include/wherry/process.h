/// The process that Wherry is in.
#ifndef WHERRY_PROCESS_H
#define WHERRY_PROCESS_H

#include <wherry/status.h>

/// `WHR_ERROR_FORKED` in a process that was forked after its parent's first call that needs a
/// device, since no driver survives that. There, every call gives this error, except that retains,
/// releases and frees do nothing, and those that read a handle's fixed facts still work.
///
/// `WHR_ERROR_EXITING` once `exit` has come to the handlers and static objects that are older than
/// that first call. Releases still work, and other calls do as far as the driver bears it.
WHR_API whr_status whr_process_check(void);

#endif
