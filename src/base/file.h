// Whole files, on disk or in memory.
#ifndef WHR_BASE_FILE_H
#define WHR_BASE_FILE_H

#include <wherry/status.h>

#include <stdio.h>
#include <sys/types.h>

/// Reads a file or pipe of at most 4 GiB into memory that the caller frees. A NUL follows the data.
whr_status whr_file_read(const char *path, void **out_data, size_t *out_size);

/// Writes through a temporary file and a rename, so that a failure leaves `path` as it was.
/// Devices, pipes and symbolic links are written in place.
whr_status whr_file_write(const char *path, const void *data, size_t size);

enum { WHR_AT_POSITION = -1 };

/// These move all `size` bytes, at `offset` or at the file's own position, or else set `errno`.
bool whr_read_all(int file, void *data, size_t size, off_t offset);
bool whr_write_all(int file, const void *data, size_t size, off_t offset);

/// Closes a stream of `open_memstream`, which may be NULL. On failure its text is freed.
whr_status whr_memory_stream_close(FILE *stream, whr_status status, char **text);

#endif
