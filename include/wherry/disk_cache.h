/// The disk cache, below every context's own. It needs no calls: it is on by default, the settings
/// steer it, and any fault in it is a miss.
#ifndef WHERRY_DISK_CACHE_H
#define WHERRY_DISK_CACHE_H

#include <wherry/status.h>

/// `WHR_OK` if programs for `device` are kept on disk. If not, the message says why: with
/// `WHR_ERROR_UNSUPPORTED` for the settings or the driver, and `WHR_ERROR_IO` for the folder.
WHR_API whr_status whr_disk_cache_check(whr_device *device);

/// Waits until the programs built so far are on disk, or could not be written. `exit` waits up to a
/// second for that by itself, or WHERRY_EXIT_WAIT if set; `_exit`, `exec` and `MPI_Abort` do not.
WHR_API void whr_disk_cache_flush(void);

#endif
