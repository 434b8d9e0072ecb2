// How the handler finds accessors among the bytes that a command captures: the compiler does not
// take closures apart. A search looks at the first bytes of each word, which are seldom padding.
#pragma once

#include <sycl/exception.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace sycl::detail {

/// How every accessor to a buffer begins.
struct accessor_head {
  static constexpr std::uint64_t placeholder_flag = 1, no_init_flag = 2, discard_flag = 4,
                                 write_flag = 8, serial_unit = 16;
  static constexpr std::uint16_t tag = 0xe5a7;

  /// A placeholder is made before its address is known, and holds this until the handler replaces
  /// it. It is a checksum of the other two words, so that no other data is taken for one.
  std::uint64_t marker() const noexcept {
    return ((state_ * 0x9e3779b97f4a7c15 + key_) * 0xbf58476d1ce4e5b9 & ~0xffffULL) | tag;
  }

  void *first_ = nullptr;    ///< the first element of its range, or the marker
  std::uintptr_t state_ = 0; ///< a `buffer_state` on the host
  std::uint64_t key_ = 0;    ///< a serial number within the buffer, and flags
};

/// How every local accessor begins.
struct local_head {
  static constexpr std::uint32_t tag = 0xc96b10ca;

  std::uint32_t tag_ = 0; ///< `tag`, if it has memory
  std::uint32_t offset_ = 0;
};

/// Whether some word of `captured` begins with `Head::tag`, and with a `Head` that `matches`.
template <class Head, class Test>
bool captures(const void *captured, std::size_t size, Test matches) noexcept {
  for (std::size_t at = 0; at + sizeof(Head) <= size; at += sizeof(void *)) {
    const char *bytes = static_cast<const char *>(captured) + at;
    // A copy, since g++ gives the member itself a binding that keeps its library loaded for ever.
    constexpr auto tag = Head::tag;
    if (std::memcmp(bytes, &tag, sizeof tag) != 0) continue;
    Head head;
    std::memcpy(&head, bytes, sizeof head);
    if (matches(head)) return true;
  }
  return false;
}

/// Whether a placeholder that has no address yet is among them.
inline bool captures_placeholder(const void *captured, std::size_t size) noexcept {
  return captures<accessor_head>(captured, size, [](const accessor_head &head) {
    return reinterpret_cast<std::uintptr_t>(head.first_) == head.marker();
  });
}

[[noreturn, gnu::cold]] inline void refuse_placeholder() {
  raise(errc::kernel_argument, "the command captures a placeholder accessor that was not given to "
                               "handler::require in its command group");
}

/// Moves each captured address within the `bytes` at `from` to `to`, and says if there was one.
inline bool relocate(void *captured, std::size_t size, const void *from, const void *to,
                     std::size_t bytes) noexcept {
  bool found = false;
  for (std::size_t at = 0; at + sizeof(void *) <= size; at += sizeof(void *)) {
    std::uintptr_t word;
    std::memcpy(&word, static_cast<char *>(captured) + at, sizeof word);
    word -= reinterpret_cast<std::uintptr_t>(from);
    if (word >= bytes) continue;
    word += reinterpret_cast<std::uintptr_t>(to);
    std::memcpy(static_cast<char *>(captured) + at, &word, sizeof word);
    found = true;
  }
  return found;
}

/// `reserved` is the size of the command group's local memory.
inline void refuse_local_accessor(const void *captured, std::size_t size, std::size_t reserved) {
  if (reserved && captures<local_head>(captured, size, [reserved](const local_head &head) {
        return head.offset_ < reserved;
      }))
    raise(errc::kernel_argument, "a local accessor needs a kernel with work-groups: give "
                                 "parallel_for an nd_range");
}

} // namespace sycl::detail
