// Specialization constants, and the object through which a kernel reads them. wherry-c++ replaces
// the calls to the two functions that are declared here.
#pragma once

#include <sycl/detail/kernel_entry.hpp>
#include <sycl/detail/padding.hpp>
#include <sycl/exception.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef WHR_SYCL_COMPILER
extern "C" {
/// Gives `unit` if the variable has internal linkage, and else null.
whr_unit *whr_sycl_scope_of(const void *variable, whr_unit *unit) noexcept;
/// Stores the constant's `size` bytes, as whole words. `variable` holds its default.
void whr_sycl_read_constant(const char *name, const void *variable, std::size_t size,
                            std::uint32_t *words) noexcept;
}
#endif

namespace sycl {
namespace detail {

struct builder;

template <auto &Id> struct constant;
template <auto &Id> using constant_t = typename std::remove_reference_t<decltype(Id)>::value_type;

/// Constants of two sources may have one name, so those with internal linkage say whose they are.
struct constant_name {
  const char *text;
  whr_unit *scope;
};

struct constants {
  template <auto &Id> static constexpr const constant_t<Id> &default_of() { return Id.value_; }

  template <auto &Id> WHR_SYCL_HIDDEN static constant_name name_of() {
#ifdef WHR_SYCL_COMPILER
    return {__builtin_sycl_unique_stable_name(constant<Id>),
            whr_sycl_scope_of(&Id, &whr_sycl_unit)};
#else
    raise(errc::feature_not_supported,
          "a source file that names a specialization constant must be compiled by wherry-c++");
#endif
  }
};

} // namespace detail

template <class T> class specialization_id {
public:
  using value_type = T;

  template <class... Args, std::enable_if_t<std::is_constructible_v<T, Args...>, int> = 0>
  explicit constexpr specialization_id(Args &&...args) : value_(static_cast<Args &&>(args)...) {}
  specialization_id(const specialization_id &) = delete;
  specialization_id(specialization_id &&) = delete;
  specialization_id &operator=(const specialization_id &) = delete;
  specialization_id &operator=(specialization_id &&) = delete;

private:
  friend struct detail::constants;
  T value_;
};

template <class T> specialization_id(T) -> specialization_id<T>;

/// It holds nothing: the values are in the code, so it works in any function that it is passed to.
class kernel_handler {
public:
  template <auto &SpecName> detail::constant_t<SpecName> get_specialization_constant() const {
#if defined(__SYCL_DEVICE_ONLY__) && defined(WHR_SYCL_COMPILER)
    using T = detail::constant_t<SpecName>;
    union storage {
      storage() {} // NOLINT(modernize-use-equals-default): `T` need have no default constructor
      std::uint32_t words[(sizeof(T) + 3) / 4];
      T value;
    } read;
    whr_sycl_read_constant(__builtin_sycl_unique_stable_name(detail::constant<SpecName>), &SpecName,
                           sizeof(T), read.words);
    return read.value;
#else
    return detail::constants::default_of<SpecName>();
#endif
  }

private:
  friend struct detail::builder;
  explicit kernel_handler(std::nullptr_t) {}
};

} // namespace sycl
