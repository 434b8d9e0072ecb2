// The handler's members that take accessors: require, copy, fill and update_host.
#pragma once

#include <sycl/accessor.hpp>

namespace sycl::detail {

/// Copies words between two boxes, as one kernel however many rows they have.
template <class Word> struct box_copy {
  void operator()() const {
    size_t index = global_id<1>()[0];
    if (index < count) destination[to.locate(index)] = source[from.locate(index)];
  }

  Word *destination;
  const Word *source;
  box to, from;
  size_t count;
};

/// The widest word that both sides are aligned for.
template <size_t Alignment>
using word_for = std::conditional_t<
    Alignment >= 8, std::uint64_t,
    std::conditional_t<Alignment >= 4, std::uint32_t,
                       std::conditional_t<Alignment >= 2, std::uint16_t, std::uint8_t>>>;

template <class T> inline constexpr bool is_accessor = false;
template <class T, int D, access_mode Mode, target Target, access::placeholder Placeholder>
inline constexpr bool is_accessor<accessor<T, D, Mode, Target, Placeholder>> = true;

struct accessor_ops {
  template <class T, int D, access_mode Mode, target Target, access::placeholder Placeholder>
  static void require(handler &group, const accessor<T, D, Mode, Target, Placeholder> &source) {
    if constexpr (Target != target::local && Target != target::host_buffer) {
      if (!source.is_placeholder()) return;
      const auto &window = accessor_access::where(source);
      handler_access::bind_placeholder(
          group, window.marker(),
          detail::require<rank_of(D)>(group, window, sizeof(T), Target == target::host_task));
    }
  }

  template <class Source, class Destination>
  WHR_SYCL_HIDDEN static void copy(handler &group, const Source &source,
                                   const Destination &destination) {
    static_assert(is_accessor<Source> || is_accessor<Destination>,
                  "a copy between two pointers needs a count");
    handler_access::begin_action(group);
    auto from = side_of<false>(group, source);
    auto to = side_of<true>(group, destination);
    if (is_accessor<Source> && to.bytes < from.bytes)
      raise(errc::invalid, "copy: the source accessor has " + std::to_string(from.bytes) +
                               " bytes, and the destination only " + std::to_string(to.bytes));
    size_t bytes = is_accessor<Source> ? from.bytes : to.bytes;
    if (!bytes) return;
    if constexpr (from.may_have_gaps || to.may_have_gaps) {
      if (from.shape.has_gaps() || to.shape.has_gaps()) {
        // A kernel cannot reach ordinary host memory.
        void *staged = from.is_host || to.is_host ? handler_access::scratch(group, bytes) : nullptr;
        if (from.is_host) handler_access::add_copy(group, staged, from.first, bytes);
        copy_box<word_for<std::min(from.alignment, to.alignment)>>(
            group, to.is_host ? staged : to.first, to.shape, from.is_host ? staged : from.first,
            from.shape, bytes);
        if (to.is_host) handler_access::add_copy(group, to.first, staged, bytes);
        return;
      }
    }
    handler_access::add_copy(group, to.first, from.first, bytes);
  }

  template <class Accessor, class T>
  WHR_SYCL_HIDDEN static void fill(handler &group, const Accessor &destination, const T &value) {
    handler_access::begin_action(group);
    auto to = side_of<true>(group, destination);
    if (!to.bytes) return;
    if constexpr (to.may_have_gaps) {
      if (to.shape.has_gaps()) {
        // The source is a box whose rows are all the same one element.
        void *pattern = handler_access::scratch(group, sizeof(T));
        handler_access::add_fill(group, pattern, std::addressof(value), sizeof(T), 1);
        return copy_box<word_for<alignof(T)>>(group, to.first, to.shape, pattern,
                                              {sizeof(T), 1, 0, 0}, to.bytes);
      }
    }
    handler_access::add_fill(group, to.first, std::addressof(value), sizeof(T), destination.size());
  }

  template <class Accessor> static void update_host(handler &group, const Accessor &source) {
    handler_access::begin_action(group);
    const auto &window = accessor_access::where(source);
    // Memory under a mutex is always current.
    if (window.state_ && !window.state().mutex)
      handler_access::require(group, window.state().host_access(WHR_ACCESS_READ), window.state());
  }

private:
  /// One side of a copy, in bytes. What a pointer leads to is as large as it must be.
  template <size_t Alignment, bool IsHost, bool MayHaveGaps> struct side {
    static constexpr size_t alignment = Alignment;
    static constexpr bool is_host = IsHost, may_have_gaps = MayHaveGaps;

    void *first;
    size_t bytes;
    box shape;
  };
  using host_side = side<8, true, false>; // aligned as its staging memory is

  template <bool Writes, class T> static host_side side_of(handler &, T *address) {
    static_assert(!Writes || !std::is_const_v<T>, "the destination of a copy must not be const");
    return {const_cast<std::remove_cv_t<T> *>(address), SIZE_MAX, {}};
  }

  template <bool Writes, class T>
  static host_side side_of(handler &group, const std::shared_ptr<T> &owner) {
    handler_access::keep_alive(group, owner);
    return side_of<Writes>(group, owner.get());
  }

  /// A placeholder is required here, as the queue's shortcuts need.
  template <bool Writes, class T, int D, access_mode Mode, target Target,
            access::placeholder Placeholder>
  static side<alignof(T), false, (D > 1)>
  side_of(handler &group, const accessor<T, D, Mode, Target, Placeholder> &source) {
    static_assert(Target == target::device || Target == target::constant_buffer,
                  "copy and fill take accessors with target::device");
    static_assert(Writes ? Mode != access_mode::read
                         : Mode != access_mode::write && Mode != access_mode::discard_write,
                  "the source of a copy must be readable, and a destination writable");
    const auto &window = accessor_access::where(source);
    void *first =
        source.is_placeholder() ? detail::require(group, window, sizeof(T), false) : window.first_;
    return {first, source.byte_size(), window.shape().split(sizeof(T))};
  }

  template <class Word>
  WHR_SYCL_HIDDEN static void copy_box(handler &group, void *destination, const box &to,
                                       const void *source, const box &from, size_t bytes) {
    using body = box_copy<Word>;
    size_t count = bytes / sizeof(Word);
    whr_range space = to_whr_range(range<1>(count));
    check(whr_queue_round_range(handler_access::queue(group), &space));
    handler_access::add_launch<body, body>(
        group,
        body{static_cast<Word *>(destination), static_cast<const Word *>(source),
             to.join(sizeof(Word)), from.join(sizeof(Word)), count},
        space);
  }
};

} // namespace sycl::detail
