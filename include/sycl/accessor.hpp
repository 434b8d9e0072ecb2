// Access to a buffer from a kernel or a host task.
#pragma once

#include <sycl/detail/buffer_window.hpp>
#include <sycl/detail/requirement.hpp>
#include <sycl/multi_ptr.hpp>

namespace sycl {
namespace detail {

/// A host task may reach its accessors through pointers, where the handler cannot find a marker.
/// The host's address is known from the start, so it is kept beside that.
template <int N> struct host_task_window : buffer_window<N> {
  host_task_window() = default;
  host_task_window(const buffer_window<N> &window) : buffer_window<N>(window) {}

  void *first(size_t) const noexcept { return on_host_; }

  void *on_host_ = nullptr;
};

template <int D, target Target>
using window_for = std::conditional_t<Target == target::host_task, host_task_window<rank_of(D)>,
                                      buffer_window<rank_of(D)>>;

} // namespace detail

template <class DataT, int Dimensions, access_mode AccessMode, target AccessTarget,
          access::placeholder IsPlaceholder>
class accessor : public detail::buffer_elements<DataT, Dimensions, AccessMode,
                                                detail::window_for<Dimensions, AccessTarget>> {
  static_assert(AccessTarget < target::image, "images are not supported");
  static_assert(AccessTarget != target::constant_buffer || AccessMode == access_mode::read,
                "an accessor with target::constant_buffer must have access_mode::read");

  static constexpr int rank = detail::rank_of(Dimensions);
  static constexpr bool on_host = AccessTarget == target::host_task;
  using window = detail::window_for<Dimensions, AccessTarget>;
  using base = detail::buffer_elements<DataT, Dimensions, AccessMode, window>;

public:
  using typename base::value_type;
  template <access::decorated IsDecorated>
  using accessor_ptr = multi_ptr<value_type, detail::space_of(AccessTarget), IsDecorated>;

  accessor() = default;
  WHR_SYCL_ACCESSOR_CONSTRUCTORS(accessor, AccessTarget, (), nullptr)
  WHR_SYCL_ACCESSOR_CONSTRUCTORS(accessor, AccessTarget, (, handler &group), &group)
  template <class T, access_mode Mode, access::placeholder Placeholder,
            detail::if_converts<T, Mode, DataT, AccessMode> = 0>
  accessor(const accessor<T, Dimensions, Mode, AccessTarget, Placeholder> &other)
      : base(detail::accessor_access::where(other)) {}

  WHR_SYCL_SCALAR_ASSIGNMENT(accessor, value_type)

  void swap(accessor &other) noexcept { std::swap(*this, other); }
  bool is_placeholder() const noexcept { return this->key_ & window::placeholder_flag; }

  auto get_pointer() const noexcept {
    if constexpr (on_host)
      return this->origin();
    else if constexpr (AccessTarget == target::constant_buffer)
      return constant_ptr<DataT>(const_cast<DataT *>(this->origin()));
    else
      return global_ptr<value_type>(this->origin());
  }
  template <access::decorated IsDecorated>
  accessor_ptr<IsDecorated> get_multi_ptr() const noexcept {
    static_assert(!on_host, "an accessor for a host task has get_pointer only");
    return accessor_ptr<IsDecorated>(this->origin());
  }

private:
  template <class Buffer>
  accessor(detail::in_full, Buffer &source, handler *group, const range<rank> &part,
           const id<rank> &offset, const property_list &properties)
      : base(base::open(source, part, offset, properties)) {
    if (group) {
      this->first_ = detail::require<rank>(*group, *this, sizeof(DataT), on_host);
    } else {
      this->key_ |= window::placeholder_flag;
      this->first_ = reinterpret_cast<void *>(this->marker());
    }
    if constexpr (on_host)
      this->on_host_ = this->locate(this->state().host_address(), sizeof(DataT));
  }
};

WHR_SYCL_ACCESSOR_GUIDE(accessor)<T, D, detail::deduced_access<T, B, C, E, F>::mode,
                                  detail::deduced_access<T, B, C, E, F>::where>;

} // namespace sycl

// NOLINTBEGIN(bugprone-std-namespace-modification): a specialization for a type of ours
template <class T, int D, sycl::access_mode Mode, sycl::target Target,
          sycl::access::placeholder Placeholder>
struct std::hash<sycl::accessor<T, D, Mode, Target, Placeholder>> : sycl::detail::accessor_hash {};
// NOLINTEND(bugprone-std-namespace-modification)
