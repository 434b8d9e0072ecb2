// Memory that the work-items of one group share.
#pragma once

#include <sycl/detail/accessor_fwd.hpp>
#include <sycl/detail/atomic_elements.hpp>
#include <sycl/detail/captures.hpp>
#include <sycl/detail/checked_size.hpp>
#include <sycl/detail/kernel_entry.hpp>
#include <sycl/handler.hpp>
#include <sycl/multi_ptr.hpp>
#include <sycl/property_list.hpp>

namespace sycl {
namespace detail {

/// A part of the kernel's one block of local memory.
template <int N> struct local_window : local_head {
  static constexpr bool has_gaps = false;
  /// What a GPU's widest load needs.
  static constexpr std::uint32_t least_alignment = 16;

  local_window() = default;
  local_window(handler &group, const range<N> &extent, size_t element_size, size_t alignment)
      : extent_(extent) {
    size_t bytes = checked_bytes(extent, element_size);
    // The block is aligned no further, so the kernel must do the rest.
    if (alignment > local_memory_slack) bytes += std::exchange(alignment, local_memory_slack);
    if (alignment < least_alignment) alignment = least_alignment;
    // An empty one takes a byte, so that its offset too tells it from the others.
    offset_ = static_cast<std::uint32_t>(
        handler_access::reserve_local(group, bytes ? bytes : 1, alignment));
    tag_ = tag;
  }

  void *first(size_t alignment) const noexcept {
    char *start = local_memory_base() + (offset_ & -least_alignment); // for the compiler to see
    if (alignment <= local_memory_slack) return start;
    return start + (-reinterpret_cast<std::uintptr_t>(start) & (alignment - 1));
  }
  size_t width(int dimension) const noexcept {
    return dimension == N - 1 ? row_width(extent_[dimension]) : extent_[dimension];
  }
  bool same(const local_window &other) const noexcept {
    return offset_ == other.offset_ && extent_ == other.extent_;
  }
  size_t hash() const noexcept { return offset_; }

  range<N> extent_;
};

} // namespace detail

template <class DataT, int Dimensions>
class local_accessor : public detail::elements<DataT, Dimensions,
                                               detail::local_window<detail::rank_of(Dimensions)>> {
  using window = detail::local_window<detail::rank_of(Dimensions)>;
  using base = detail::elements<DataT, Dimensions, window>;

public:
  template <access::decorated IsDecorated> using accessor_ptr = local_ptr<DataT, IsDecorated>;

  local_accessor() = default;
  template <int D = Dimensions, std::enable_if_t<D == 0, int> = 0>
  local_accessor(handler &group, const property_list & = {})
      : base(window(group, 1, sizeof(DataT), alignof(DataT))) {}
  local_accessor(detail::range_arg<Dimensions> extent, handler &group, const property_list & = {})
      : base(window(group, extent, sizeof(DataT), alignof(DataT))) {}
  template <class T, std::enable_if_t<std::is_same_v<const T, DataT>, int> = 0>
  local_accessor(const local_accessor<T, Dimensions> &other)
      : base(detail::accessor_access::where(other)) {}

  WHR_SYCL_SCALAR_ASSIGNMENT(local_accessor, DataT)

  void swap(local_accessor &other) noexcept { std::swap(*this, other); }

  local_ptr<DataT> get_pointer() const noexcept { return this->data(); }
  template <access::decorated IsDecorated>
  accessor_ptr<IsDecorated> get_multi_ptr() const noexcept {
    return accessor_ptr<IsDecorated>(this->data());
  }

  // No property applies to local memory.
  template <class Property> bool has_property() const noexcept { return false; }
  template <class Property> Property get_property() const {
    return property_list().get_property<Property>();
  }
};

/// SYCL 1.2.1's spelling.
template <class DataT, int Dimensions, access_mode AccessMode, access::placeholder IsPlaceholder>
class accessor<DataT, Dimensions, AccessMode, target::local, IsPlaceholder>
    : public detail::in_mode<local_accessor<DataT, Dimensions>, Dimensions, AccessMode,
                             access::address_space::local_space> {
  using base = detail::in_mode<local_accessor<DataT, Dimensions>, Dimensions, AccessMode,
                               access::address_space::local_space>;

public:
  using base::base;
  using local_accessor<DataT, Dimensions>::operator=;
};

} // namespace sycl

// NOLINTBEGIN(bugprone-std-namespace-modification): a specialization for a type of ours
template <class T, int D>
struct std::hash<sycl::local_accessor<T, D>> : sycl::detail::accessor_hash {};
// NOLINTEND(bugprone-std-namespace-modification)
