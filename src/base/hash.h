// uthash and utlist, set up never to exit: after a failed add, the item's `hh.tbl` is NULL.
#ifndef WHR_BASE_HASH_H
#define WHR_BASE_HASH_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

#endif
