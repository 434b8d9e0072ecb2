// Access to a buffer from outside any command.
#pragma once

#include <sycl/detail/buffer_window.hpp>
#include <sycl/detail/requirement.hpp>

namespace sycl {
namespace detail {

/// Shared by the copies of a host accessor. The buffer ends after the mapping.
struct host_hold final : counted {
  host_hold(ref_ptr<buffer_state> source, whr_access_mode mode)
      : state(std::move(source)), contents(state->host_access(mode)) {}

  ref_ptr<buffer_state> state;
  mapping contents;
};

} // namespace detail

template <class DataT, int Dimensions, access_mode AccessMode>
class host_accessor
    : public detail::buffer_elements<DataT, Dimensions, AccessMode,
                                     detail::buffer_window<detail::rank_of(Dimensions)>> {
  static constexpr int rank = detail::rank_of(Dimensions);
  using base = detail::buffer_elements<DataT, Dimensions, AccessMode, detail::buffer_window<rank>>;

public:
  using typename base::value_type;

  host_accessor() = default;
  WHR_SYCL_ACCESSOR_CONSTRUCTORS(host_accessor, target::host_buffer, (), nullptr)
  // For a host task, as SYCL 2020 first had it.
  WHR_SYCL_ACCESSOR_CONSTRUCTORS(host_accessor, target::host_buffer, (, handler &group), &group)
  template <class T, access_mode Mode, detail::if_converts<T, Mode, DataT, AccessMode> = 0>
  host_accessor(const host_accessor<T, Dimensions, Mode> &other)
      : base(detail::accessor_access::where(other)), hold_(other.hold_) {}

  WHR_SYCL_SCALAR_ASSIGNMENT(host_accessor, value_type)

  void swap(host_accessor &other) noexcept { std::swap(*this, other); }
  value_type *get_pointer() const noexcept { return this->origin(); }

private:
  template <class, int, access_mode> friend class host_accessor;

  template <class Buffer>
  host_accessor(detail::in_full, Buffer &source, std::nullptr_t, const range<rank> &part,
                const id<rank> &offset, const property_list &properties)
      : base(base::open(source, part, offset, properties)),
        hold_(new detail::host_hold(detail::buffer_access::state(source), this->begin_access())) {
    this->first_ = this->locate(hold_->contents.address(), sizeof(DataT));
  }

  template <class Buffer>
  host_accessor(detail::in_full, Buffer &source, handler *group, const range<rank> &part,
                const id<rank> &offset, const property_list &properties)
      : base(base::open(source, part, offset, properties)) {
    this->first_ = detail::require<rank>(*group, *this, sizeof(DataT), true);
  }

  detail::ref_ptr<detail::host_hold> hold_;
};

WHR_SYCL_ACCESSOR_GUIDE(host_accessor)<T, D, detail::deduced_access<T, B, C, E, F>::mode>;

/// SYCL 1.2.1's spelling.
template <class DataT, int Dimensions, access_mode AccessMode, access::placeholder IsPlaceholder>
class accessor<DataT, Dimensions, AccessMode, target::host_buffer, IsPlaceholder>
    : public host_accessor<DataT, Dimensions, AccessMode> {
public:
  using host_accessor<DataT, Dimensions, AccessMode>::host_accessor;
  using host_accessor<DataT, Dimensions, AccessMode>::operator=;
  accessor() = default;
  accessor(const host_accessor<DataT, Dimensions, AccessMode> &other)
      : host_accessor<DataT, Dimensions, AccessMode>(other) {}

  bool is_placeholder() const noexcept { return false; }
};

} // namespace sycl

// NOLINTBEGIN(bugprone-std-namespace-modification): a specialization for a type of ours
template <class T, int D, sycl::access_mode Mode>
struct std::hash<sycl::host_accessor<T, D, Mode>> : sycl::detail::accessor_hash {};
// NOLINTEND(bugprone-std-namespace-modification)
