// The part of a buffer that an accessor reaches. It is plain data, the same on host and device, and
// does not keep the buffer alive.
#pragma once

#include <sycl/buffer.hpp>
#include <sycl/detail/atomic_elements.hpp>
#include <sycl/detail/captures.hpp>

namespace sycl::detail {

constexpr bool discards(access_mode mode) {
  return mode == access_mode::discard_write || mode == access_mode::discard_read_write;
}

/// Takes the tags that agree with an accessor's type.
template <access_mode Mode, target Target> struct tag_arg {
  constexpr tag_arg(mode_tag_t<Mode>) noexcept {}
  constexpr tag_arg(mode_target_tag_t<Mode, Target>) noexcept {}
};

/// Whether an accessor of `DataT` can be made from a buffer of `T`.
template <class DataT, class T>
using if_accesses = std::enable_if_t<std::is_same_v<DataT, T> || std::is_same_v<DataT, const T> ||
                                         std::is_same_v<const DataT, T>,
                                     int>;

/// Whether one accessor converts to another that differs in these alone.
template <class From, access_mode FromMode, class To, access_mode ToMode>
using if_converts =
    std::enable_if_t<std::is_same_v<const From, const To> &&
                         (FromMode == ToMode ||
                          (ToMode == access_mode::read && FromMode == access_mode::read_write)),
                     int>;

template <int N> struct buffer_window : accessor_head {
  static constexpr bool has_gaps = true;

  buffer_window() = default;

  /// `first_` is left for the caller.
  buffer_window(buffer_state &source, const range<N> &whole, const range<N> &part,
                const id<N> &offset, access_mode mode, const property_list &properties)
      : extent_(part) {
    check_inside("accessor", part, offset, whole);
    bool no_contents = properties.has_property<sycl::property::no_init>();
    if (no_contents && mode == access_mode::read)
      raise(errc::invalid, "accessor: no_init is not for a read-only accessor");
    for (int d = 0; d < N; d++) around_[d] = offset[d];
    for (int d = 1; d < N; d++) around_[N + d - 1] = whole[d];
    state_ = reinterpret_cast<std::uintptr_t>(&source);
    key_ = __atomic_fetch_add(&source.accessors, 1, __ATOMIC_RELAXED) * serial_unit;
    if (mode != access_mode::read) key_ |= write_flag;
    if (no_contents) key_ |= no_init_flag;
    // The requirement is for the whole buffer, so only an accessor to all of it can discard it.
    if ((no_contents || discards(mode)) && part == whole) key_ |= discard_flag;
  }

  buffer_state &state() const noexcept { return *reinterpret_cast<buffer_state *>(state_); }
  void *first(size_t) const noexcept { return first_; }
  size_t width(int dimension) const noexcept { return around_[N + dimension - 1]; }
  bool same(const buffer_window &other) const noexcept {
    return state_ == other.state_ && key_ == other.key_;
  }
  size_t hash() const noexcept { return state_ + key_ * 0x9e3779b97f4a7c15; }

  id<N> offset() const noexcept {
    id<N> result;
    for (int d = 0; d < N; d++) result[d] = around_[d];
    return result;
  }

  /// How many elements of the buffer come before `first_`.
  size_t skipped() const noexcept {
    size_t count = around_[0];
    for (int d = 1; d < N; d++) count = count * width(d) + around_[d];
    return count;
  }

  /// `first_`, where the buffer begins at `start`. An empty buffer has no address to add to.
  void *locate(void *start, size_t element_size) const noexcept {
    return start ? static_cast<char *>(start) + skipped() * element_size : nullptr;
  }

  box shape() const noexcept {
    if constexpr (N > 1) {
      range<N> whole = extent_;
      for (int d = 1; d < N; d++) whole[d] = width(d);
      if (!is_contiguous(extent_, whole))
        return {extent_[N - 1], extent_[N - 2], whole[N - 1], whole[N - 2] * whole[N - 1]};
    }
    return {};
  }

  /// Notes that the access will be made, and gives its mode: that of the accessor as it was made,
  /// since a read-only copy of a placeholder may be the one that is required.
  whr_access_mode begin_access() const noexcept {
    if (!(key_ & write_flag)) return WHR_ACCESS_READ;
    __atomic_store_n(&state().root().written, true, __ATOMIC_RELAXED);
    return key_ & discard_flag ? WHR_ACCESS_OVERWRITE : WHR_ACCESS_WRITE;
  }

  range<N> extent_;
  size_t around_[2 * N - 1] = {}; ///< the offset, then the buffer's range from dimension 1 on
};

/// What accessor and host_accessor have in common.
template <class DataT, int D, access_mode Mode, class Where,
          class Base = in_mode<elements<accessed_t<DataT, Mode>, D, Where>, D, Mode,
                               access::address_space::global_space>>
class buffer_elements : public Base {
  static_assert(!std::is_const_v<DataT> || Mode == access_mode::read,
                "an accessor to const elements must have access_mode::read");

public:
  id_arg<D> get_offset() const { return this->offset(); }

  template <class Property> bool has_property() const noexcept {
    return std::is_same_v<Property, sycl::property::no_init> && this->key_ & Where::no_init_flag;
  }
  template <class Property> Property get_property() const {
    return (has_property<Property>() ? property_list(no_init) : property_list())
        .template get_property<Property>();
  }

protected:
  using Base::Base;

  /// The first element of the buffer, whatever the offset.
  accessed_t<DataT, Mode> *origin() const noexcept {
    return this->data() - (this->empty() ? 0 : this->skipped());
  }

  /// All of the buffer, or its first element if there are no dimensions.
  template <class Buffer> static range<rank_of(D)> all_of(const Buffer &source) {
    if constexpr (D == 0)
      return source.size() ? 1 : 0;
    else
      return source.get_range();
  }

  template <class Buffer>
  static buffer_window<rank_of(D)> open(const Buffer &source, const range<rank_of(D)> &part,
                                        const id<rank_of(D)> &offset,
                                        const property_list &properties) {
    static_assert(!std::is_const_v<typename Buffer::value_type> || Mode == access_mode::read,
                  "a buffer of const elements takes only accessors with access_mode::read");
    return {
        *buffer_access::state(source).get(), source.get_range(), part, offset, Mode, properties};
  }
};

struct in_full {};

// Deduction: the arguments after the buffer may be braced lists, and one may be a tag.

struct any_argument {
  template <class... Args> any_argument(const Args &...) noexcept {}
};

template <class T, class... Args> struct deduced_access {
  static constexpr access_mode mode = default_mode<T>;
  static constexpr target where = target::device;
};
template <class T, class First, class... Rest>
struct deduced_access<T, First, Rest...> : deduced_access<T, Rest...> {};
template <class T, access_mode Mode, class... Rest>
struct deduced_access<T, mode_tag_t<Mode>, Rest...>
    : deduced_access<T, mode_target_tag_t<Mode, target::device>> {};
template <class T, access_mode Mode, target Target, class... Rest>
struct deduced_access<T, mode_target_tag_t<Mode, Target>, Rest...> {
  static constexpr access_mode mode = Mode;
  static constexpr target where = Target;
};

} // namespace sycl::detail

/// The constructors of a buffer's accessor, over a private one that takes (buffer, handler or null,
/// range, offset, properties). `group` is the parameter that follows the buffer, comma first, or
/// ().
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists
#define WHR_SYCL_ACCESSOR_CONSTRUCTORS(Self, Target, group, pointer)                               \
  WHR_SYCL_ACCESSOR_FORMS(Self, group, pointer, ())                                                \
  WHR_SYCL_ACCESSOR_FORMS(Self, group, pointer, (, detail::tag_arg<AccessMode, Target>))
#define WHR_SYCL_ACCESSOR_FORMS(Self, group, pointer, tag)                                         \
  WHR_SYCL_ACCESSOR_FORM(Self, group, (), tag, (pointer, Self::all_of(source), {}))                \
  WHR_SYCL_ACCESSOR_FORM(Self, group, (, detail::range_arg<Dimensions> part), tag,                 \
                         (pointer, part, {}))                                                      \
  WHR_SYCL_ACCESSOR_FORM(                                                                          \
      Self, group, (, detail::range_arg<Dimensions> part, detail::id_arg<Dimensions> offset), tag, \
      (pointer, part, offset))
#define WHR_SYCL_ACCESSOR_FORM(Self, group, region, tag, arguments)                                \
  template <class T, class A, detail::if_accesses<DataT, T> = 0>                                   \
  Self(buffer<T, detail::rank_of(Dimensions), A> &source WHR_SYCL_LIST group WHR_SYCL_LIST region  \
           WHR_SYCL_LIST tag,                                                                      \
       const property_list &properties = {})                                                       \
      : Self(detail::in_full(), source, WHR_SYCL_LIST arguments, properties) {}

/// A deduction guide for all of them, but for its template arguments.
#define WHR_SYCL_ACCESSOR_GUIDE(Self)                                                              \
  template <class T, int D, class A, class B = detail::any_argument,                               \
            class C = detail::any_argument, class E = detail::any_argument,                        \
            class F = detail::any_argument>                                                        \
  Self(buffer<T, D, A> &, const B & = {}, const C & = {}, const E & = {}, const F & = {},          \
       const property_list & = {})                                                                 \
      ->Self
// NOLINTEND(bugprone-macro-parentheses)
