// Storage for a command group. It is on the stack until that is full, and costs little until used.
#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <utility>

namespace sycl::detail {

/// Memory for trivial objects that die together.
class arena {
public:
  arena() {} // NOLINT(modernize-use-equals-default): `inline_` must never be zeroed
  arena(const arena &) = delete;
  ~arena() {
    while (blocks_) ::operator delete(std::exchange(blocks_, blocks_->next));
  }

  void *take(std::size_t size) {
    size = (size + unit - 1) / unit * unit;
    if (size > sizeof inline_ - used_) return take_block(size);
    return inline_ + std::exchange(used_, used_ + size);
  }

  void *copy(const void *bytes, std::size_t size) { return std::memcpy(take(size), bytes, size); }

  [[gnu::noinline]] void *copy_and_double(const void *bytes, std::size_t size) {
    return std::memcpy(take(2 * size), bytes, size);
  }

private:
  static constexpr std::size_t unit = alignof(std::max_align_t);
  struct alignas(unit) block {
    block *next;
  };

  [[gnu::noinline]] void *take_block(std::size_t size) {
    blocks_ = new (::operator new(sizeof(block) + size)) block{blocks_};
    return blocks_ + 1;
  }

  std::size_t used_ = 0;
  block *blocks_ = nullptr;
  alignas(unit) char inline_[2048];
};

/// An array that outgrows its own `Room`, a power of two, into an arena.
template <class T, std::size_t Room> struct arena_list {
  arena_list() {} // NOLINT(modernize-use-equals-default): only `size` may be zeroed
  arena_list(const arena_list &) = delete;

  T *begin() const { return size > Room ? grown : room; }
  T *end() const { return begin() + size; }

  /// The new item is uninitialized.
  T &add(arena &memory) {
    if (size < Room) return room[size++];
    if (!(size & (size - 1)))
      grown = static_cast<T *>(memory.copy_and_double(begin(), size * sizeof(T)));
    return grown[size++];
  }

  std::size_t size = 0;
  T *grown;
  mutable T room[Room];
};

} // namespace sycl::detail
