// The shared libraries that programs link, found as the dynamic loader would, but never loaded.
#ifndef WHR_TOOLS_LINKED_H
#define WHR_TOOLS_LINKED_H

#include "base/list.h"

/// Lists `paths` and after them all that they link, each file once, as text that the caller frees.
/// `*out_named` of them are from `paths`. A library that cannot be found is named on stderr.
whr_status tool_list_linked(size_t count, char *const *paths, whr_list *out_files,
                            size_t *out_named);

#endif
