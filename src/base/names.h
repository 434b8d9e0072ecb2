// Names of the public enumerations, for messages.
#ifndef WHR_BASE_NAMES_H
#define WHR_BASE_NAMES_H

#include <wherry/device.h>

/// Room for every name of a set, returned by value so that it can stand in an argument list.
typedef struct whr_name_list {
  char text[256];
} whr_name_list;

/// "ptx, native or opencl-c", with `last_word` ("or", "and") before the last; "none" if empty.
whr_name_list whr_format_list(uint32_t formats, const char *last_word);
whr_name_list whr_feature_list(uint64_t features, const char *last_word);

const char *whr_device_type_name(whr_device_type type);
const char *whr_memory_kind_name(whr_memory_kind kind);
const char *whr_arg_kind_name(uint32_t kind);

#endif
