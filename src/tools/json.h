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

void json_sizes(const char *key, const size_t sizes[3]);

/// An array of the set bits: each by its name, or as a number if `name_of` is or gives NULL.
void json_bits(const char *key, uint64_t bits, const char *(*name_of)(uint64_t));

#endif
