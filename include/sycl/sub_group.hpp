// A sub-group, as one of its work-items sees it.
#pragma once

#include <sycl/detail/spirv/groups.hpp>
#include <sycl/detail/vector_traits.hpp>

#include <utility>

namespace sycl {

namespace detail {

template <size_t... I>
void shuffle_words(std::uint32_t *words, std::uint32_t lane, std::index_sequence<I...>) {
  ((words[I] = shuffle_word(words[I], lane)), ...);
}

/// The `x` of the work-item in `lane`, which must exist.
template <class T> T shuffle(T x, std::uint32_t lane) {
  static_assert(std::is_trivially_copyable_v<T>, "work-items exchange trivially copyable types");
  constexpr size_t count = (sizeof(T) + 3) / 4;
  std::uint32_t words[count] = {};
  __builtin_memcpy(words, __builtin_addressof(x), sizeof(T));
  if constexpr (count <= 16)
    shuffle_words(words, lane, std::make_index_sequence<count>());
  else
    for (std::uint32_t &word : words) word = shuffle_word(word, lane);
  __builtin_memcpy(static_cast<void *>(__builtin_addressof(x)), words, sizeof(T));
  return x;
}

/// The same for any `lane`. Code that began as CUDA counts on its own value from outside.
template <class T> T shuffle_or_keep(const T &x, size_t lane) {
  return detail::shuffle(x, lane < sub_group_size() ? static_cast<std::uint32_t>(lane)
                                                    : sub_group_lane());
}

} // namespace detail

class sub_group {
public:
  using id_type = id<1>;
  using range_type = range<1>;
  using linear_id_type = std::uint32_t;
  static constexpr int dimensions = 1;
  static constexpr memory_scope fence_scope = memory_scope::sub_group;

  sub_group() = delete;

  id_type get_group_id() const noexcept { return get_group_linear_id(); }
  id_type get_local_id() const noexcept { return get_local_linear_id(); }
  range_type get_group_range() const noexcept { return get_group_linear_range(); }
  range_type get_local_range() const noexcept { return get_local_linear_range(); }
  range_type get_max_local_range() const noexcept { return detail::sub_group_max_size(); }
  linear_id_type get_group_linear_id() const noexcept { return detail::sub_group_id(); }
  linear_id_type get_local_linear_id() const noexcept { return detail::sub_group_lane(); }
  linear_id_type get_group_linear_range() const noexcept { return detail::sub_group_count(); }
  linear_id_type get_local_linear_range() const noexcept { return detail::sub_group_size(); }
  bool leader() const noexcept { return get_local_linear_id() == 0; }

  // A work-item can get hold of no sub-group but its own.
  friend bool operator==(const sub_group &, const sub_group &) noexcept { return true; }
  friend bool operator!=(const sub_group &, const sub_group &) noexcept { return false; }

  // The rest is oneAPI's, from before SYCL 2020.

  void barrier(access::fence_space = access::fence_space::global_and_local) const {
    detail::sub_group_barrier(fence_scope);
  }

  template <class T> T shuffle(T x, id_type from) const {
    return detail::shuffle_or_keep(x, from[0]);
  }
  template <class T> T shuffle_down(T x, linear_id_type delta) const {
    return detail::shuffle_or_keep(x, size_t{get_local_linear_id()} + delta);
  }
  template <class T> T shuffle_up(T x, linear_id_type delta) const {
    return detail::shuffle_or_keep(x, size_t{get_local_linear_id()} - delta);
  }
  template <class T> T shuffle_xor(T x, id_type mask) const {
    return detail::shuffle_or_keep(x, get_local_linear_id() ^ mask[0]);
  }

  /// Work-items take turns: each has every `get_max_local_range()`th element.
  template <class Pointer> auto load(Pointer from) const { return from[element(0)]; }
  template <int N, class Pointer> auto load(Pointer from) const {
    vec<std::decay_t<decltype(*from)>, N> result;
    for (int i = 0; i < N; i++) result[i] = from[element(i)];
    return result;
  }
  template <class Pointer>
  auto store(Pointer to, const std::decay_t<decltype(*to)> &x) const -> void {
    to[element(0)] = x;
  }
  template <int N, class Pointer>
  auto store(Pointer to, const vec<std::decay_t<decltype(*to)>, N> &x) const -> void {
    for (int i = 0; i < N; i++) to[element(i)] = x[i];
  }

private:
  friend detail::builder;
  explicit sub_group(detail::builder) {}

  static std::ptrdiff_t element(int turn) noexcept {
    return std::ptrdiff_t{turn} * detail::sub_group_max_size() + detail::sub_group_lane();
  }
};

} // namespace sycl
