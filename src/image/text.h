// Code that is text, as editors save it.
#ifndef WHR_IMAGE_TEXT_H
#define WHR_IMAGE_TEXT_H

#include <wherry/status.h>

/// Whether it begins as UTF-16 or UTF-32 does.
bool whr_text_is_wide(const void *data, size_t size);

/// Fails with `bad_status` if it is wide, or has a NUL before other bytes.
whr_status whr_text_check(const char *text, size_t size, whr_status bad_status);

/// Removes a byte order mark, and makes each line end in '\n' alone. Gives the new length.
size_t whr_text_tidy(char *text);

/// The length of the byte order marks at the start of `size` bytes.
size_t whr_text_mark_length(const char *text, size_t size);

#endif
