// WHERRY_STATS: the whole process's cache statistics, written at exit.
#ifndef WHR_RUNTIME_STATS_H
#define WHR_RUNTIME_STATS_H

#include <wherry/status.h>

/// Checks now that the file can be written, since at exit there is nobody to tell.
whr_status whr_stats_prepare(void);

#endif
