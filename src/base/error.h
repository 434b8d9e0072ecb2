// The calling thread's error message.
#ifndef WHR_BASE_ERROR_H
#define WHR_BASE_ERROR_H

#include <wherry/status.h>

#define WHR_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define WHR_COLD __attribute__((cold, noinline))
#define WHR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/// Returns from the caller if `call` fails.
#define WHR_TRY(call)                                                                              \
  do {                                                                                             \
    whr_status try_status = (call);                                                                \
    if (WHR_UNLIKELY(try_status != WHR_OK)) return try_status;                                     \
  } while (0)

/// Not `whr_last_error`: a tool that links this code and libwherry has one message from each.
const char *whr_error_message(void);

/// These three replace, prefix (with ": " between) and extend the message. Their arguments may
/// point into it.
WHR_COLD void whr_error_set(const char *format, ...) WHR_PRINTF(1);
WHR_COLD void whr_error_prefix(const char *format, ...) WHR_PRINTF(1);
WHR_COLD void whr_error_append(const char *format, ...) WHR_PRINTF(1);

// Macros, so that the compiler and the analyser see which status comes out. It is evaluated last.
#define whr_fail(status, ...) (whr_error_set(__VA_ARGS__), (status))
#define whr_fail_in(status, ...) (whr_error_prefix(__VA_ARGS__), (status))
#define whr_fail_no_memory() whr_fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "the host is out of memory")

/// `whr_fail` as a function, for `whr_plugin_host`.
WHR_COLD whr_status whr_error_report(whr_status status, const char *format, ...) WHR_PRINTF(2);

/// A failure kept for another thread or a later call. Zero is "none".
typedef struct whr_failure {
  whr_status status;
  char *message;
} whr_failure;

/// Keeps `status` and the thread's message, unless `failure` already holds one.
void whr_failure_keep(whr_failure *failure, whr_status status);
/// Makes the kept failure the thread's own, and returns its status.
whr_status whr_failure_raise(const whr_failure *failure);
void whr_failure_clear(whr_failure *failure);
/// Raises, then clears.
whr_status whr_failure_take(whr_failure *failure);

#endif
