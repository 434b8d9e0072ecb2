/// Wherry's C API. Each header below can be read alone; these rules hold in all of them.
///
/// - Every call is thread-safe, and none aborts, exits or prints unasked.
/// - A call that fails returns a `whr_status` other than `WHR_OK`, sets its out-handle to NULL and
///   leaves the cause in `whr_last_error()`.
/// - Handles are reference-counted and may be released in any order. `retain` and `release` accept
///   NULL.
/// - A struct that begins with `struct_size` can grow. Set that to its `sizeof`; any other field
///   left zero takes its default. A NULL descriptor is all defaults, where it has them.
#ifndef WHERRY_WHERRY_H
#define WHERRY_WHERRY_H

#include <wherry/buffer.h>
#include <wherry/bundle.h>
#include <wherry/cache.h>
#include <wherry/context.h>
#include <wherry/device.h>
#include <wherry/disk_cache.h>
#include <wherry/event.h>
#include <wherry/graph.h>
#include <wherry/image.h>
#include <wherry/kernel_id.h>
#include <wherry/log.h>
#include <wherry/memory.h>
#include <wherry/native.h>
#include <wherry/print.h>
#include <wherry/process.h>
#include <wherry/queue.h>
#include <wherry/registration.h>
#include <wherry/source.h>
#include <wherry/status.h>
#include <wherry/submit.h>
#include <wherry/types.h>

#endif
