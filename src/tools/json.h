// One JSON document, streamed to stdout. `key` is NULL for the root and for an array's items.
#ifndef WHR_TOOLS_JSON_H
#define WHR_TOOLS_JSON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// `bracket` is '{' or '[' to open, and '}' or ']' to close.
void json_open(const char *key, char bracket);
void json_close(char bracket);

/// NULL becomes null, and each byte that is not part of valid UTF-8 becomes U+FFFD.
void json_string(const char *key, const char *text);
void json_number(const char *key, uint64_t number);
void json_bool(const char *key, bool value);

/// Null for 0, which in the runtime's structs stands for "none" or "not known".
void json_nonzero(const char *key, uint64_t number);

/// Arrays: of three sizes, and of the names of `whr_feature` bits.
void json_sizes(const char *key, const size_t sizes[3]);
void json_features(const char *key, uint64_t features);

#endif
