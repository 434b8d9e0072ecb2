#pragma once

#include <sycl/sycl.hpp>

#include <cstring>

/// The code of what `action` throws: `success` if nothing, and -1 if the message lacks `cause`.
template <class Action> int thrown_by(Action action, const char *cause) {
  try {
    action();
  } catch (const sycl::exception &error) {
    if (error.category() == sycl::sycl_category() && std::strstr(error.what(), cause))
      return error.code().value();
    std::fprintf(stderr, "unexpected: %s\n", error.what());
    return -1;
  }
  return 0;
}

#define assert_throws(code, cause, ...)                                                            \
  assert_int_equal(thrown_by([&] { (void)(__VA_ARGS__); }, cause),                                 \
                   static_cast<int>(sycl::errc::code))
