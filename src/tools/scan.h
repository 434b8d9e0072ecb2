// Finds the fat binaries embedded in a file.
#ifndef WHR_TOOLS_SCAN_H
#define WHR_TOOLS_SCAN_H

#include <stdbool.h>
#include <stddef.h>

/// Whether `data` starts as a fat binary does.
bool scan_has_magic(const void *data, size_t size);

/// Moves `*offset` on to the next fat binary and gives its size; false if there is none. A damaged
/// one is found too, for its reader to refuse.
bool scan_next(const unsigned char *data, size_t size, size_t *offset, size_t *out_size);

#endif
