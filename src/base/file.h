// Whole files, on disk or in memory.
#ifndef WHR_BASE_FILE_H
#define WHR_BASE_FILE_H

#include <wherry/status.h>

#include <stdio.h>

/// Reads a file or pipe of at most 4 GiB into memory that the caller frees. A NUL follows the data.
whr_status whr_file_read(const char *path, void **out_data, size_t *out_size);

/// Writes through a temporary file and a rename, so that a failure leaves `path` as it was.
/// Devices, pipes and symbolic links are written in place.
whr_status whr_file_write(const char *path, const void *data, size_t size);

/// Closes a stream of `open_memstream`, which may be NULL. On failure its text is freed.
whr_status whr_memory_stream_close(FILE *stream, whr_status status, char **text);

#endif
