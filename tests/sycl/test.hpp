// cmocka for C++. Include it last: its macros have names that the standard library uses.
#pragma once

#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

extern "C" {
#include <cmocka.h>
}

#undef fail

/// Ends a test that needs an aspect which its device lacks, and says so.
#define needs_aspect(name)                                                                         \
  do {                                                                                             \
    if (sycl::device().has(sycl::aspect::name)) break;                                             \
    print_message("the device lacks aspect::" #name "\n");                                         \
    skip();                                                                                        \
  } while (false)
