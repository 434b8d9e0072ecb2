// Pointers that name their address space. All three decorations hold a generic pointer: the
// optimizer infers the space, and host and device agree on the layout.
#pragma once

#include <sycl/detail/accessor_fwd.hpp>
#include <sycl/detail/device.hpp>

#include <cstddef>
#include <iterator>
#include <type_traits>

namespace sycl {

template <class T> struct remove_decoration {
  using type = T;
};
template <class T> using remove_decoration_t = typename remove_decoration<T>::type;

template <class ElementType, access::address_space Space,
          access::decorated DecorateAddress = access::decorated::legacy>
class multi_ptr;

namespace detail {

constexpr access::address_space space_of(target where) {
  if (where == target::local) return access::address_space::local_space;
  if (where == target::constant_buffer) return access::address_space::constant_space;
  return access::address_space::global_space;
}

constexpr bool space_holds(access::address_space outer, access::address_space inner) {
  return outer == inner || (outer == access::address_space::generic_space &&
                            inner != access::address_space::constant_space);
}

/// Whether a pointer may gain const or become void, which is all that multi_ptr does unasked.
template <class From, class To>
inline constexpr bool pointee_converts =
    (std::is_void_v<To> || std::is_same_v<std::remove_cv_t<From>, std::remove_cv_t<To>>) &&
    std::is_convertible_v<From *, To *>;

} // namespace detail

template <class ElementType, access::address_space Space, access::decorated DecorateAddress>
class multi_ptr {
  static constexpr bool is_legacy = DecorateAddress == access::decorated::legacy;

  template <class T, access::address_space From>
  static constexpr bool takes =
      detail::space_holds(Space, From) && detail::pointee_converts<T, ElementType>;
  template <class T, access::address_space From>
  static constexpr bool casts =
      !takes<T, From> && (detail::space_holds(Space, From) || detail::space_holds(From, Space)) &&
      (detail::pointee_converts<T, ElementType> ||
       (std::is_void_v<T> && (std::is_const_v<ElementType> || !std::is_const_v<T>)));

public:
  static constexpr bool is_decorated = DecorateAddress == access::decorated::yes;
  static constexpr access::address_space address_space = Space;

  using value_type = ElementType;
  using pointer = ElementType *;
  using reference = std::add_lvalue_reference_t<ElementType>;
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = std::ptrdiff_t;

  // The names of SYCL 1.2.1.
  using element_type = ElementType;
  using pointer_t = pointer;
  using const_pointer_t = const ElementType *;
  using reference_t = reference;
  using const_reference_t = std::add_lvalue_reference_t<const ElementType>;

  constexpr multi_ptr() noexcept = default;
  constexpr multi_ptr(std::nullptr_t) noexcept {}
  template <bool Legacy = is_legacy, std::enable_if_t<Legacy, int> = 0>
  constexpr multi_ptr(pointer address) noexcept : address_(address) {}
  template <bool Legacy = is_legacy, std::enable_if_t<!Legacy, int> = 0>
  constexpr explicit multi_ptr(pointer address) noexcept : address_(address) {}

  template <class T, access::address_space From, access::decorated Decorated,
            std::enable_if_t<takes<T, From>, int> = 0>
  constexpr multi_ptr(const multi_ptr<T, From, Decorated> &other) noexcept
      : address_(other.get()) {}
  /// From void, or from the generic space.
  template <class T, access::address_space From, access::decorated Decorated,
            std::enable_if_t<casts<T, From>, int> = 0>
  constexpr explicit multi_ptr(const multi_ptr<T, From, Decorated> &other) noexcept
      : address_(static_cast<pointer>(other.get())) {}

  // SYCL 1.2.1 let a legacy pointer drop the const of a read-only accessor.
  template <class T, int D, access_mode Mode, target Target, access::placeholder Placeholder,
            std::enable_if_t<
                Target != target::host_task && Target != target::host_buffer &&
                    takes<std::conditional_t<Mode == access_mode::read && !is_legacy, const T, T>,
                          detail::space_of(Target)>,
                int> = 0>
  multi_ptr(const accessor<T, D, Mode, Target, Placeholder> &source)
      : address_(const_cast<T *>(static_cast<const T *>(source.get_pointer()))) {}
  template <class T, int D, std::enable_if_t<takes<T, access::address_space::local_space>, int> = 0>
  multi_ptr(const local_accessor<T, D> &source)
      : address_(static_cast<T *>(source.get_pointer())) {}

  constexpr pointer get() const noexcept { return address_; }
  constexpr pointer get_raw() const noexcept { return address_; }
  constexpr pointer get_decorated() const noexcept { return address_; }
  constexpr pointer operator->() const noexcept { return address_; }
  constexpr reference operator*() const noexcept { return *address_; }

  /// Subscripts, differences and comparisons, with nullptr too, are the pointer's own.
  constexpr operator pointer() const noexcept { return address_; }

  /// A hint, which may be ignored and is.
  void prefetch(std::size_t) const noexcept {}

  friend constexpr multi_ptr &operator++(multi_ptr &p) noexcept { return p += 1; }
  friend constexpr multi_ptr &operator--(multi_ptr &p) noexcept { return p -= 1; }
  friend constexpr multi_ptr operator++(multi_ptr &p, int) noexcept { return ++p - 1; }
  friend constexpr multi_ptr operator--(multi_ptr &p, int) noexcept { return --p + 1; }
  friend constexpr multi_ptr &operator+=(multi_ptr &p, difference_type n) noexcept {
    p.address_ += n;
    return p;
  }
  friend constexpr multi_ptr &operator-=(multi_ptr &p, difference_type n) noexcept {
    return p += -n;
  }
  friend constexpr multi_ptr operator+(multi_ptr p, difference_type n) noexcept { return p += n; }
  friend constexpr multi_ptr operator+(difference_type n, multi_ptr p) noexcept { return p += n; }
  friend constexpr multi_ptr operator-(multi_ptr p, difference_type n) noexcept { return p -= n; }

  // The language orders no pointer against nullptr.
#define WHR_SYCL_ORDER(op)                                                                         \
  friend bool operator op(const multi_ptr &p, std::nullptr_t) noexcept {                           \
    return rank(p.address_) op rank(nullptr);                                                      \
  }                                                                                                \
  friend bool operator op(std::nullptr_t, const multi_ptr &p) noexcept {                           \
    return rank(nullptr) op rank(p.address_);                                                      \
  }
  WHR_SYCL_ORDER(<)
  WHR_SYCL_ORDER(>)
  WHR_SYCL_ORDER(<=)
  WHR_SYCL_ORDER(>=)
#undef WHR_SYCL_ORDER

private:
  static constexpr int rank(pointer address) noexcept { return address ? 1 : 0; }

  pointer address_ = nullptr;
};

template <class T, int D, access_mode Mode, target Target, access::placeholder Placeholder>
multi_ptr(accessor<T, D, Mode, Target, Placeholder>)
    -> multi_ptr<std::conditional_t<Mode == access_mode::read, const T, T>,
                 detail::space_of(Target), access::decorated::no>;
template <class T, int D>
multi_ptr(local_accessor<T, D>)
    -> multi_ptr<T, access::address_space::local_space, access::decorated::no>;

#define WHR_SYCL_POINTERS(space)                                                                   \
  template <class T, access::decorated IsDecorated = access::decorated::legacy>                    \
  using space##_ptr = multi_ptr<T, access::address_space::space##_space, IsDecorated>;             \
  template <class T> using raw_##space##_ptr = space##_ptr<T, access::decorated::no>;              \
  template <class T> using decorated_##space##_ptr = space##_ptr<T, access::decorated::yes>;
WHR_SYCL_POINTERS(global)
WHR_SYCL_POINTERS(local)
WHR_SYCL_POINTERS(private)
WHR_SYCL_POINTERS(generic)
#undef WHR_SYCL_POINTERS

template <class T> using constant_ptr = multi_ptr<T, access::address_space::constant_space>;

template <access::address_space Space, access::decorated DecorateAddress, class T>
multi_ptr<T, Space, DecorateAddress> address_space_cast(T *address) {
  void *untyped = const_cast<std::remove_cv_t<T> *>(address);
  return multi_ptr<T, Space, DecorateAddress>(
      static_cast<T *>(detail::checked_address<Space>(untyped)));
}

template <class T, access::address_space Space,
          access::decorated DecorateAddress = access::decorated::legacy>
WHR_SYCL_DEPRECATED("use address_space_cast")
multi_ptr<T, Space, DecorateAddress> make_ptr(T *address) {
  return multi_ptr<T, Space, DecorateAddress>(address);
}

} // namespace sycl
