// Finds the fat binaries embedded in a file.
#ifndef WHR_TOOLS_SCAN_H
#define WHR_TOOLS_SCAN_H

#include <wherry/status.h>

/// Whether `data` starts as a fat binary does.
bool scan_has_magic(const void *data, size_t size);

typedef whr_status (*scan_visitor)(const unsigned char *data, size_t offset, size_t size,
                                   void *user);

/// Visits each fat binary of an ELF file or an archive, a damaged one too, for its reader to
/// refuse; with none, that is `WHR_ERROR_NO_KERNEL`. Any other file is visited whole.
whr_status scan_each(const unsigned char *data, size_t size, scan_visitor visit, void *user);

#endif
