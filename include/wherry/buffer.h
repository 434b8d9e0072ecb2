/// Buffers: bytes that belong to no context, and that follow the commands which use them.
///
/// A command declares its accesses in `whr_queue_submit`. It then follows every earlier access that
/// overlaps one of its own, unless both only read, and the bytes are moved to where it runs.
#ifndef WHERRY_BUFFER_H
#define WHERRY_BUFFER_H

#include <wherry/status.h>

typedef enum whr_buffer_flags {
  /// The last release leaves the final contents in `host_data`.
  WHR_BUFFER_WRITE_BACK = 1 << 0,
  /// `host_data` is copied at creation, and never touched again.
  WHR_BUFFER_COPY_DATA = 1 << 1,
  /// `host_data` is only storage: the buffer begins uninitialized.
  WHR_BUFFER_NO_CONTENTS = 1 << 2
} whr_buffer_flags;

typedef struct whr_buffer_desc {
  size_t struct_size;
  size_t size;      ///< may be 0
  size_t alignment; ///< of every copy that the runtime allocates: a power of two, or 0 for 128
  /// The initial contents, and the buffer's host copy until its last release. NULL for an
  /// uninitialized buffer, whose host copy is allocated if one is needed.
  void *host_data;
  uint64_t flags; ///< `whr_buffer_flags`
} whr_buffer_desc;

typedef enum whr_access_mode {
  WHR_ACCESS_READ = 1,
  WHR_ACCESS_WRITE = 2,    ///< may read too, and what it does not write is kept
  WHR_ACCESS_OVERWRITE = 3 ///< the old contents are not needed, and so not moved
} whr_access_mode;

typedef struct whr_access {
  whr_buffer *buffer;
  size_t offset, size; ///< in bytes
  whr_access_mode mode;
  bool on_host; ///< through the host copy, as a host task would; else the queue's device's
} whr_access;

typedef struct whr_mapping whr_mapping;

WHR_API whr_status whr_buffer_create(const whr_buffer_desc *desc, whr_buffer **out_buffer);
WHR_API void whr_buffer_retain(whr_buffer *buffer);

/// The last release waits for the buffer's commands if it has a host copy. A failed write-back is
/// not reported: to see that, map the buffer first. In a host task of an in-order queue, it leaves
/// the task and that queue's later commands to be waited for by a thread of the runtime.
WHR_API void whr_buffer_release(whr_buffer *buffer);

/// Gives the address of the buffer's first byte for commands of `queue`, or on the host if `queue`
/// is NULL. It stays the same while the buffer and that context are held, and the bytes there mean
/// something only during a declared access. NULL for a buffer of size 0.
WHR_API whr_status whr_buffer_get_address(whr_buffer *buffer, whr_queue *queue, void **out_address);

/// An access by the calling thread; `access->on_host` is ignored. Waits for the accesses that it
/// follows, other threads' mappings included, and gives the address of the byte at
/// `access->offset`. Commands that follow it are accepted, but do not start before
/// `whr_buffer_unmap`. It keeps the buffer alive.
WHR_API whr_status whr_buffer_map(const whr_access *access, void **out_address,
                                  whr_mapping **out_mapping);

/// Accepts NULL.
WHR_API void whr_buffer_unmap(whr_mapping *mapping);

/// Waits as a mapping for reading would, and copies the bytes straight from where they are to
/// ordinary host memory. The host copy stays as it is, unless it is the destination. Bytes that are
/// uninitialized are passed over.
WHR_API whr_status whr_buffer_read(whr_buffer *buffer, size_t offset, size_t size,
                                   void *destination);

#endif
