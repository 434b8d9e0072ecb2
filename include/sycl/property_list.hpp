// Properties. Each is declared beside its class, as
//   struct in_order : detail::property<detail::property_kind::in_order> {};
//   template <> struct is_property_of<property::queue::in_order, queue> : std::true_type {};
#pragma once

#include <sycl/exception.hpp>

#include <cstdint>
#include <type_traits>

namespace sycl {
namespace detail {

/// Numbers and not addresses, so that a list means the same in every library of a process.
enum class property_kind : unsigned {
  in_order,
  enable_profiling,
  no_init,
  use_host_ptr,
  use_mutex,
  context_bound,
  initialize_to_identity,
  graph_no_cycle_check,
  graph_assume_buffer_outlives_graph,
  graph_updatable,
  graph_enable_profiling,
  discard_events,
  priority_low,
  priority_normal,
  priority_high,
  immediate_command_list,
  no_immediate_command_list,
  no_alias,
  no_offset
};

struct property_tag {};

template <property_kind Kind> struct property : property_tag {
  static constexpr std::uint32_t property_bit = std::uint32_t{1} << static_cast<unsigned>(Kind);
};

} // namespace detail

template <class Property>
struct is_property : std::bool_constant<std::is_convertible_v<Property *, detail::property_tag *>> {
};
template <class Property> struct is_property<const Property> : is_property<Property> {};
template <class Property> struct is_property<Property &> : std::false_type {};
template <class Property> inline constexpr bool is_property_v = is_property<Property>::value;

template <class Property, class Object> struct is_property_of : std::false_type {};
template <class Property, class Object>
inline constexpr bool is_property_of_v = is_property_of<Property, Object>::value;

/// Allocates only for properties that hold a value.
class property_list {
public:
  property_list() = default;
  template <class... Properties, std::enable_if_t<(is_property_v<Properties> && ...), int> = 0>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the specification's signature
  property_list(Properties... properties) {
    (add(properties), ...);
  }

  template <class Property> bool has_property() const noexcept {
    return (bits_ & Property::property_bit) != 0;
  }

  template <class Property> Property get_property() const {
    if (!has_property<Property>())
      detail::raise(errc::invalid, "get_property: the object was not made with this property");
    if constexpr (std::is_empty_v<Property>) {
      return Property{};
    } else {
      const node *found = values_.get();
      while (found->bit != Property::property_bit) found = found->next.get();
      return static_cast<const value_node<Property> *>(found)->value;
    }
  }

private:
  struct node : detail::counted {
    std::uint32_t bit = 0;
    detail::ref_ptr<node> next;
  };
  template <class Property> struct value_node final : node {
    explicit value_node(const Property &property) : value(property) {}
    Property value;
  };

  template <class Property> void add([[maybe_unused]] const Property &property) {
    bits_ |= Property::property_bit;
    if constexpr (!std::is_empty_v<Property>) {
      node *added = new value_node<Property>(property);
      added->bit = Property::property_bit;
      added->next = std::exchange(values_, detail::ref_ptr<node>(added));
    }
  }

  std::uint32_t bits_ = 0;
  detail::ref_ptr<node> values_;
};

} // namespace sycl
