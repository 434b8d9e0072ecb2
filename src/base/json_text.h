// Any bytes as the inside of a JSON string.
#ifndef WHR_BASE_JSON_TEXT_H
#define WHR_BASE_JSON_TEXT_H

#include <stddef.h>

/// Writes as many whole characters of `text` as fit in `room` bytes with a terminator, and gives
/// the rest. `room` is at least 7. Each byte that is not part of valid UTF-8 becomes U+FFFD.
const char *whr_json_escape(const char *text, char *out, size_t room);

#endif
