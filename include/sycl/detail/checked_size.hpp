// Sizes that come from users, and their description in errors.
#pragma once

#include <sycl/exception.hpp>
#include <sycl/id.hpp>

#include <cstdint>
#include <string>

namespace sycl::detail {

template <class Self, int D> std::string to_text(const coordinates<Self, D> &numbers) {
  std::string text = "{";
  for (int d = 0; d < D; d++) text += (d ? ", " : "") + std::to_string(numbers[d]);
  return text + "}";
}

template <int D> size_t checked_bytes(const range<D> &extent, size_t element_size) {
  size_t bytes = element_size;
  bool overflow = false, empty = false;
  for (int d = 0; d < D; d++) {
    overflow |= __builtin_mul_overflow(bytes, extent[d], &bytes);
    empty |= extent[d] == 0;
  }
  if (!empty && (overflow || bytes > PTRDIFF_MAX))
    raise(errc::memory_allocation, "the range " + to_text(extent) + " is too large for any memory");
  return bytes;
}

template <int D>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_outside(const char *what, range<D> part,
                                                           id<D> offset, range<D> whole) {
  raise(errc::invalid, what + (": the range " + to_text(part)) + " at " + to_text(offset) +
                           " exceeds the buffer's range " + to_text(whole));
}

template <int D>
void check_inside(const char *what, const range<D> &part, const id<D> &offset,
                  const range<D> &whole) {
  for (int d = 0; d < D; d++)
    if (part[d] > whole[d] || offset[d] > whole[d] - part[d])
      refuse_outside(what, part, offset, whole);
}

/// Whether a box of `part` is one run of elements, wherever it lies in `whole`.
template <int D> constexpr bool is_contiguous(const range<D> &part, const range<D> &whole) {
  bool several = false, gaps = false;
  for (int d = 0; d < D; d++) {
    gaps |= several && part[d] != whole[d];
    several |= part[d] > 1;
  }
  return !gaps || part.size() == 0;
}

} // namespace sycl::detail
