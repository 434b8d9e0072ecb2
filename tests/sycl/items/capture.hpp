#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

#include "../test.hpp"

/// What reaches `file` by the time that `action` returns.
template <class Action> std::string capture(FILE *file, Action action) {
  FILE *kept = std::tmpfile();
  int original = dup(fileno(file));
  if (!kept || original < 0) std::abort();
  std::fflush(file);
  dup2(fileno(kept), fileno(file));
  action();
  dup2(original, fileno(file));
  close(original);
  std::string text(static_cast<size_t>(lseek(fileno(kept), 0, SEEK_END)), '\0');
  ssize_t count = pread(fileno(kept), text.data(), text.size(), 0);
  std::fclose(kept);
  assert_int_equal(count, text.size());
  return text;
}
