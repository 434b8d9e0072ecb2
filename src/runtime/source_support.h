// Which languages a device can have, and by which way.
#ifndef WHR_RUNTIME_SOURCE_SUPPORT_H
#define WHR_RUNTIME_SOURCE_SUPPORT_H

#include <wherry/source.h>

/// The format that wherry-c++ would make of `language` for `device`.
whr_status whr_source_choose_format(const whr_device *device, whr_language language,
                                    whr_format *out_format);

whr_status whr_source_check_device(const whr_device *device, whr_language language, bool object);

/// What clang is to let OpenCL C use on `device`, as a set. Sets combine with `&`.
uint64_t whr_opencl_c_abilities(const whr_device *device, whr_format format);

/// clang's option for such a set, which the caller frees.
whr_status whr_opencl_c_option(uint64_t set, char **out_option);

#endif
