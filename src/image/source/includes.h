// Makes a source stand alone without preprocessing it: its conditions are the compiler's.
#ifndef WHR_IMAGE_SOURCE_INCLUDES_H
#define WHR_IMAGE_SOURCE_INCLUDES_H

#include <wherry/source.h>

#include <stdio.h>

/// What becomes of an #include that cannot be inlined.
typedef enum whr_inline_mode {
  WHR_INLINE_STRICT,  ///< a failure; or an #error, where it may never be reached
  WHR_INLINE_LENIENT, ///< an #error if there is no such file; else it stays, and the result is open
  /// It stays, as it may be the system's. No file is taken twice, so the result cannot be compiled,
  /// but it changes whenever the files or the choice among them do.
  WHR_INLINE_SURVEY
} whr_inline_mode;

typedef struct whr_macro {
  const char *text; ///< what follows -D or -U
  bool undefines;
} whr_macro;

typedef struct whr_inline_settings {
  whr_inline_mode mode;
  size_t folder_count;
  const char **folders; ///< as for -I
  size_t macro_count;
  whr_macro *macros;
  /// These lie in the current folder, over any real files, and are found before those of -I.
  size_t file_count;
  const whr_include *files; ///< each with a NUL after its text; see `whr_inline_sort`
  /// If set, it is told of each real file that is read; a failure stops the work.
  whr_status (*on_include)(void *user, const char *path);
  void *user;
} whr_inline_settings;

typedef struct whr_inlined {
  char *text; ///< the caller frees it; it holds no folder of this machine
  size_t size;
  bool open; ///< only a preprocessor can tell what it includes
} whr_inlined;

/// Gives `text` with the macros before it and each included file in place of its #include. `path`
/// is where it was read from, or NULL; `name` is for the compiler's messages.
whr_status whr_inline(const whr_inline_settings *settings, const char *path, const char *name,
                      const char *text, whr_inlined *out_result);

/// Makes the names of files in memory plain, in place, and sorts the files by them, as the other
/// functions need. No name is empty. Fails if two lead to one path.
whr_status whr_inline_sort(size_t count, whr_include *files);

/// The file in memory that `path` leads to, or NULL.
whr_status whr_inline_find(const whr_inline_settings *settings, const char *path,
                           const whr_include **out_file);

/// Fails unless it makes exactly one directive.
whr_status whr_macro_check(whr_macro macro);

/// Whether it may compile to something else a second later.
bool whr_tells_time(const char *text);

void whr_put_line_mark(FILE *out, size_t line, const char *name);

/// One is valid only at the very start, so it cannot follow a line mark.
const char *whr_skip_byte_order_mark(const char *text);

#endif
