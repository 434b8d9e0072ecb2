// Which types may travel to a device as their bytes.
#pragma once

#include <sycl/detail/config.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace sycl {

template <class T> struct is_device_copyable;

template <class T> inline constexpr bool is_device_copyable_v = is_device_copyable<T>::value;

namespace detail {

// Kept apart from is_device_copyable, so that no specialization of a user's can be ambiguous.
template <class T> struct copyable : std::is_trivially_copyable<T> {};
template <class... T> struct all_copyable : std::bool_constant<(is_device_copyable_v<T> && ...)> {};

template <class T, std::size_t N> struct copyable<T[N]> : all_copyable<T> {};
template <class T, std::size_t N>
struct copyable<std::array<T, N>> : std::bool_constant<N == 0 || is_device_copyable_v<T>> {};
template <class T> struct copyable<std::optional<T>> : all_copyable<T> {};
template <class T, class U> struct copyable<std::pair<T, U>> : all_copyable<T, U> {};
template <class... T> struct copyable<std::tuple<T...>> : all_copyable<T...> {};
template <class... T> struct copyable<std::variant<T...>> : all_copyable<T...> {};

} // namespace detail

template <class T>
struct is_device_copyable
    : std::bool_constant<
          std::conditional_t<std::is_same_v<T, std::remove_cv_t<T>>, detail::copyable<T>,
                             is_device_copyable<std::remove_cv_t<T>>>::value> {};

} // namespace sycl
