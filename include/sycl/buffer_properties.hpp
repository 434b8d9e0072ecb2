// The properties of buffers and their accessors.
#pragma once

#include <sycl/context.hpp>
#include <sycl/detail/accessor_fwd.hpp>
#include <sycl/property_list.hpp>

#include <mutex>

namespace sycl {
namespace property {

struct no_init : detail::property<detail::property_kind::no_init> {};
using noinit WHR_SYCL_DEPRECATED("use no_init") = no_init;

namespace buffer {

/// Changes nothing: memory that a buffer may write to is always its host copy.
struct use_host_ptr : detail::property<detail::property_kind::use_host_ptr> {};

class use_mutex : public detail::property<detail::property_kind::use_mutex> {
public:
  use_mutex(std::mutex &mutex) : mutex_(&mutex) {}
  std::mutex *get_mutex_ptr() const { return mutex_; }

private:
  std::mutex *mutex_;
};

class context_bound : public detail::property<detail::property_kind::context_bound> {
public:
  context_bound(context bound) : context_(std::move(bound)) {}
  context get_context() const { return context_; }

private:
  context context_;
};

} // namespace buffer
} // namespace property

inline constexpr property::no_init no_init{};
WHR_SYCL_DEPRECATED("use no_init") inline constexpr property::no_init noinit{};

template <class T, int D, class A>
struct is_property_of<property::buffer::use_host_ptr, buffer<T, D, A>> : std::true_type {};
template <class T, int D, class A>
struct is_property_of<property::buffer::use_mutex, buffer<T, D, A>> : std::true_type {};
template <class T, int D, class A>
struct is_property_of<property::buffer::context_bound, buffer<T, D, A>> : std::true_type {};
template <class T, int D, access_mode Mode, target Target, access::placeholder Placeholder>
struct is_property_of<property::no_init, accessor<T, D, Mode, Target, Placeholder>>
    : std::true_type {};
template <class T, int D, access_mode Mode>
struct is_property_of<property::no_init, host_accessor<T, D, Mode>> : std::true_type {};

} // namespace sycl
