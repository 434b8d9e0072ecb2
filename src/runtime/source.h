// From the source that a user gave to an image.
#ifndef WHR_RUNTIME_SOURCE_H
#define WHR_RUNTIME_SOURCE_H

#include <wherry/source.h>

/// A checked copy of a `whr_source_desc`. It never changes.
typedef struct whr_source whr_source;

/// A registered name, and the kernel that it stands for.
typedef struct whr_alias {
  char *name, *kernel;
} whr_alias;

/// The caller releases the image, and frees the log, the aliases and their strings.
typedef struct whr_translation {
  whr_image *image; ///< unregistered, with a variant for each device
  char *log;        ///< may be NULL
  size_t alias_count;
  whr_alias *aliases;
} whr_translation;

/// `desc` has this release's size.
whr_status whr_source_create(const whr_source_desc *desc, whr_source **out_source);
void whr_source_destroy(whr_source *source);

/// `build` has this release's size, names its devices, and holds no NULL. Options that are for the
/// driver go into the variants. An `object` must be SPIR-V or PTX, with its symbols exported.
whr_status whr_source_translate(const whr_source *source, const whr_build_desc *build, bool object,
                                whr_translation *out_translation);

/// Frees what is left in it, and releases the image. Accepts a zeroed struct.
void whr_translation_free(whr_translation *translation);

/// The options, checked, as one string for a driver, which the caller frees.
whr_status whr_options_join(const whr_build_desc *build, char **out_text);

#endif
