// oneAPI's list of properties, for those whose values are known at run time. Each is its own key.
#pragma once

#include <type_traits>
#include <utility>

namespace sycl::ext::oneapi::experimental {

template <class> struct is_property_key : std::false_type {};
template <class T> inline constexpr bool is_property_key_v = is_property_key<T>::value;
template <class Key, class Object> struct is_property_key_of : std::false_type {};
template <class Key, class Object>
inline constexpr bool is_property_key_of_v = is_property_key_of<Key, Object>::value;

// A property given twice is an error, as it would be a base twice.
template <class... Values> class properties : Values... {
  static_assert((is_property_key_v<Values> && ...), "that is not a property");

public:
  constexpr properties(Values... values) : Values(std::move(values))... {}

  template <class Key> static constexpr bool has_property() {
    return (std::is_same_v<Key, Values> || ...);
  }
  template <class Key, std::enable_if_t<has_property<Key>(), int> = 0>
  constexpr const Key &get_property() const {
    return *this;
  }
};
template <class... Values> properties(Values...) -> properties<Values...>;

using empty_properties_t = properties<>;

template <class> struct is_property_list : std::false_type {};
template <class... Values> struct is_property_list<properties<Values...>> : std::true_type {};
template <class T> inline constexpr bool is_property_list_v = is_property_list<T>::value;

} // namespace sycl::ext::oneapi::experimental
