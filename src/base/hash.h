// uthash and utlist, set up never to exit: after a failed add, the item's `hh.tbl` is NULL.
#ifndef WHR_BASE_HASH_H
#define WHR_BASE_HASH_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

// uthash lets chains reach 10 items, and the launch path walks one.
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 3U

#endif
