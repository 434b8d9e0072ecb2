// Atomic operations on ordinary objects, and fences.
#pragma once

#include <sycl/detail/device.hpp>

namespace sycl {

inline void atomic_fence(memory_order order, memory_scope scope) {
  if (order != memory_order::relaxed)
    detail::fence(order, scope, access::fence_space::global_and_local);
}

namespace detail {

/// What is left of `order` for an operation that only reads, or only writes.
constexpr memory_order read_part(memory_order order) {
  if (order == memory_order::release) return memory_order::relaxed;
  return order == memory_order::acq_rel ? memory_order::acquire : order;
}
constexpr memory_order write_part(memory_order order) {
  if (order == memory_order::acquire) return memory_order::relaxed;
  return order == memory_order::acq_rel ? memory_order::release : order;
}

/// SPIR-V wants the order of a successful exchange to be no weaker than that of a failed one.
constexpr memory_order at_least(memory_order success, memory_order failure) {
  if (success == memory_order::release && failure == memory_order::acquire)
    return memory_order::acq_rel;
  return success < failure ? failure : success;
}

} // namespace detail

template <class T, memory_order DefaultOrder, memory_scope DefaultScope,
          access::address_space AddressSpace = access::address_space::generic_space>
class atomic_ref {
  static constexpr bool is_integer = std::is_integral_v<T>;
  static constexpr bool is_float = std::is_floating_point_v<T>;
  static constexpr bool is_number = is_integer || is_float;
  static constexpr bool is_pointer = std::is_pointer_v<T>;

  static_assert((is_number || is_pointer) && (sizeof(T) == 4 || sizeof(T) == 8),
                "atomic_ref takes 32- and 64-bit integers, float, double and pointers");
  static_assert(DefaultOrder != memory_order::acquire && DefaultOrder != memory_order::release,
                "the default order of an atomic_ref is relaxed, acq_rel or seq_cst");
  static_assert(AddressSpace != access::address_space::constant_space &&
                    AddressSpace != access::address_space::private_space,
                "an atomic_ref refers to the global, local or generic address space");

  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using op = detail::atomic_op;

public:
  using value_type = T;
  using difference_type = std::conditional_t<is_pointer, std::ptrdiff_t, T>;

  static constexpr size_t required_alignment = sizeof(T);
  static constexpr bool is_always_lock_free = true;
  static constexpr memory_order default_read_order = detail::read_part(DefaultOrder);
  static constexpr memory_order default_write_order = detail::write_part(DefaultOrder);
  static constexpr memory_order default_read_modify_write_order = DefaultOrder;
  static constexpr memory_scope default_scope = DefaultScope;

  explicit atomic_ref(T &object) noexcept : word_{reinterpret_cast<word *>(&object)} {}
  atomic_ref(const atomic_ref &) noexcept = default;
  atomic_ref &operator=(const atomic_ref &) = delete;

  bool is_lock_free() const noexcept { return true; }

  T load(memory_order order = default_read_order,
         memory_scope scope = DefaultScope) const noexcept {
    return from_word(word_.load(detail::read_part(order), scope));
  }
  operator T() const noexcept { return load(); }

  void store(T operand, memory_order order = default_write_order,
             memory_scope scope = DefaultScope) const noexcept {
    word_.store(to_word(operand), detail::write_part(order), scope);
  }
  T operator=(T desired) const noexcept {
    store(desired);
    return desired;
  }

  T exchange(T operand, memory_order order = DefaultOrder,
             memory_scope scope = DefaultScope) const noexcept {
    return update<op::exchange>(to_word(operand), order, scope);
  }

  bool compare_exchange_strong(T &expected, T desired, memory_order success, memory_order failure,
                               memory_scope scope = DefaultScope) const noexcept {
    word wanted = to_word(expected);
    failure = detail::read_part(failure);
    word found = word_.compare_exchange(wanted, to_word(desired),
                                        detail::at_least(success, failure), failure, scope);
    if (found == wanted) return true;
    expected = from_word(found);
    return false;
  }
  bool compare_exchange_strong(T &expected, T desired, memory_order order = DefaultOrder,
                               memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, order, order, scope);
  }
  bool compare_exchange_weak(T &expected, T desired, memory_order success, memory_order failure,
                             memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, success, failure, scope);
  }
  bool compare_exchange_weak(T &expected, T desired, memory_order order = DefaultOrder,
                             memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, order, order, scope);
  }

#define WHR_SYCL_ONLY_IF(condition) template <bool B = (condition), std::enable_if_t<B, int> = 0>
#define WHR_SYCL_FETCH(name)                                                                       \
  T name(difference_type operand, memory_order order = DefaultOrder,                               \
         memory_scope scope = DefaultScope) const noexcept

  WHR_SYCL_FETCH(fetch_add) {
    if constexpr (is_float)
      return word_.add_real(operand, order, scope)
                 ? operand
                 : replace([operand](T old) { return old + operand; }, order, scope);
    else
      return update<op::add>(step(operand), order, scope);
  }
  WHR_SYCL_FETCH(fetch_sub) {
    if constexpr (is_float)
      return fetch_add(-operand, order, scope);
    else
      return update<op::add>(word{0} - step(operand), order, scope);
  }
  WHR_SYCL_ONLY_IF(is_number) WHR_SYCL_FETCH(fetch_min) {
    if constexpr (is_float)
      return replace([operand](T old) { return operand < old ? operand : old; }, order, scope);
    else
      return update<std::is_signed_v<T> ? op::smin : op::umin>(to_word(operand), order, scope);
  }
  WHR_SYCL_ONLY_IF(is_number) WHR_SYCL_FETCH(fetch_max) {
    if constexpr (is_float)
      return replace([operand](T old) { return old < operand ? operand : old; }, order, scope);
    else
      return update<std::is_signed_v<T> ? op::smax : op::umax>(to_word(operand), order, scope);
  }

#define WHR_SYCL_BITWISE(name, assign)                                                             \
  WHR_SYCL_ONLY_IF(is_integer) WHR_SYCL_FETCH(fetch_##name) {                                      \
    return update<op::bit_##name>(to_word(operand), order, scope);                                 \
  }                                                                                                \
  WHR_SYCL_ONLY_IF(is_integer) T operator assign(T operand) const noexcept {                       \
    T value = fetch_##name(operand);                                                               \
    return value assign operand;                                                                   \
  }
  WHR_SYCL_BITWISE(and, &=)
  WHR_SYCL_BITWISE(or, |=)
  WHR_SYCL_BITWISE(xor, ^=)

  // Integers wrap, so the new value is worked out on words too.
  T operator+=(difference_type operand) const noexcept {
    if constexpr (is_float)
      return fetch_add(operand) + operand;
    else
      return from_word(to_word(fetch_add(operand)) + step(operand));
  }
  T operator-=(difference_type operand) const noexcept {
    if constexpr (is_float)
      return fetch_sub(operand) - operand;
    else
      return from_word(to_word(fetch_sub(operand)) - step(operand));
  }
  WHR_SYCL_ONLY_IF(!is_float) T operator++() const noexcept { return *this += 1; }
  WHR_SYCL_ONLY_IF(!is_float) T operator--() const noexcept { return *this -= 1; }
  WHR_SYCL_ONLY_IF(!is_float) T operator++(int) const noexcept { return fetch_add(1); }
  WHR_SYCL_ONLY_IF(!is_float) T operator--(int) const noexcept { return fetch_sub(1); }

#undef WHR_SYCL_BITWISE
#undef WHR_SYCL_FETCH
#undef WHR_SYCL_ONLY_IF

private:
  static word to_word(T value) noexcept {
    if constexpr (is_pointer)
      return reinterpret_cast<word>(value);
    else
      return __builtin_bit_cast(word, value);
  }
  static T from_word(word bits) noexcept {
    if constexpr (is_pointer)
      return reinterpret_cast<T>(bits);
    else
      return __builtin_bit_cast(T, bits);
  }
  static word step(difference_type count) noexcept {
    if constexpr (is_pointer)
      return static_cast<word>(count) * sizeof(std::remove_pointer_t<T>);
    else
      return static_cast<word>(count);
  }

  template <op Op> T update(word operand, memory_order order, memory_scope scope) const noexcept {
    return from_word(word_.template update<Op>(operand, order, scope));
  }

  /// Float arithmetic as a loop of exchanges, which needs no extension of the device.
  template <class Next> T replace(Next next, memory_order order, memory_scope scope) const {
    T old = load(memory_order::relaxed, scope);
    while (!compare_exchange_strong(old, next(old), order, memory_order::relaxed, scope)) {
    }
    return old;
  }

  detail::atomic_word<word, AddressSpace> word_;
};

} // namespace sycl
