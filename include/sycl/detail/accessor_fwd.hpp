// The default arguments of the buffer and accessor templates.
#pragma once

#include <sycl/access.hpp>

#include <type_traits>

namespace sycl {
namespace detail {

template <class T>
inline constexpr access_mode default_mode =
    std::is_const_v<T> ? access_mode::read : access_mode::read_write;

} // namespace detail

template <class T> class buffer_allocator;

template <class T, int Dimensions = 1, class AllocatorT = buffer_allocator<std::remove_const_t<T>>>
class buffer;

template <class DataT, int Dimensions = 1, access_mode AccessMode = detail::default_mode<DataT>,
          target AccessTarget = target::device,
          access::placeholder IsPlaceholder = access::placeholder::false_t>
class accessor;

template <class DataT, int Dimensions = 1, access_mode AccessMode = detail::default_mode<DataT>>
class host_accessor;

template <class DataT, int Dimensions = 1> class local_accessor;

} // namespace sycl
