// Memory, strings and messages. Each source is compiled in a short process of its own, so nothing
// here is freed, and a failure ends that process.
#ifndef WHR_COMPILER_SUPPORT_H
#define WHR_COMPILER_SUPPORT_H

#include "base/error.h"

#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/// Zeroed.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format(const char *pattern, ...) WHR_PRINTF(1) __attribute__((returns_nonnull));

/// Pointers in order, with a NULL after the last. Zeroed is empty.
typedef struct list {
  void **items;
  size_t count, capacity;
} list;

void list_add(list *to, const void *item);
void list_add_all(list *to, const list *from);
void list_add_until_null(list *to, const char *const *items);
bool list_has(const list *in, const void *item);
#define list_add_each(to, ...) list_add_until_null(to, (const char *const[]){__VA_ARGS__, NULL})

/// Also visits what is added meanwhile.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name
#define LIST_EACH(type, item, of)                                                                  \
  for (size_t item##_at = 0, item##_go = 1; item##_go; item##_go = 0)                              \
    for (type item; item##_at < (of)->count && (item = (type)(of)->items[item##_at], 1);           \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

bool equal(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/// Whether `text` is one of the space-separated shell patterns.
bool matches(const char *text, const char *patterns);

/// The part after the last slash.
const char *file_name(const char *path);
/// `path` with `extension` in place of its own.
char *with_extension(const char *path, const char *extension);

/// A stream into memory. `*out_text` and `*out_size` are valid after `close_text`.
FILE *open_text(char **out_text, size_t *out_size);
void close_text(FILE *stream);
/// Writes `text` and its NUL, for `whr_fields_take`.
void put_field(FILE *stream, const char *text);

/// A NUL follows the data. `out_size` may be NULL.
char *read_file(const char *path, size_t *out_size);
void write_file(const char *path, const void *data, size_t size);

/// Prints "wherry-c++: error: " and the text.
void report(const char *pattern, ...) WHR_PRINTF(1);
_Noreturn void finish(int status);
#define fail(...) (report(__VA_ARGS__), finish(1))

#endif
