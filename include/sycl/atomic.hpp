// SYCL 1.2.1's atomics, which atomic_ref replaces.
#pragma once

#include <sycl/atomic_ref.hpp>
#include <sycl/multi_ptr.hpp>

namespace sycl {

#define WHR_SYCL_ATOMIC_UPDATES(X)                                                                 \
  X(exchange)                                                                                      \
  X(fetch_add) X(fetch_sub) X(fetch_and) X(fetch_or) X(fetch_xor) X(fetch_min) X(fetch_max)

template <class T, access::address_space AddressSpace = access::address_space::global_space>
class atomic {
public:
  using value_type = T;

  template <class PointerT, access::decorated IsDecorated>
  WHR_SYCL_DEPRECATED("use atomic_ref")
  atomic(multi_ptr<PointerT, AddressSpace, IsDecorated> pointer)
      : address_(reinterpret_cast<T *>(pointer.get())) {
    static_assert(sizeof(PointerT) == sizeof(T), "an atomic is as large as what it points to");
  }

  void store(T operand, memory_order order = memory_order::relaxed) const {
    ref().store(operand, order);
  }
  T load(memory_order order = memory_order::relaxed) const { return ref().load(order); }
  bool compare_exchange_strong(T &expected, T desired, memory_order success = memory_order::relaxed,
                               memory_order failure = memory_order::relaxed) const {
    return ref().compare_exchange_strong(expected, desired, success, failure);
  }

#define WHR_SYCL_UPDATE(name)                                                                      \
  T name(T operand, memory_order order = memory_order::relaxed) const {                            \
    return ref().name(operand, order);                                                             \
  }
  WHR_SYCL_ATOMIC_UPDATES(WHR_SYCL_UPDATE)
#undef WHR_SYCL_UPDATE

private:
  auto ref() const {
    constexpr bool local = AddressSpace == access::address_space::local_space;
    return atomic_ref<T, memory_order::relaxed,
                      local ? memory_scope::work_group : memory_scope::device, AddressSpace>(
        *address_);
  }

  T *address_;
};

template <class T, access::address_space Space>
void atomic_store(atomic<T, Space> object, typename atomic<T, Space>::value_type operand,
                  memory_order order = memory_order::relaxed) {
  object.store(operand, order);
}

template <class T, access::address_space Space>
T atomic_load(atomic<T, Space> object, memory_order order = memory_order::relaxed) {
  return object.load(order);
}

template <class T, access::address_space Space>
bool atomic_compare_exchange_strong(atomic<T, Space> object, T &expected,
                                    typename atomic<T, Space>::value_type desired,
                                    memory_order success = memory_order::relaxed,
                                    memory_order failure = memory_order::relaxed) {
  return object.compare_exchange_strong(expected, desired, success, failure);
}

#define WHR_SYCL_UPDATE(name)                                                                      \
  template <class T, access::address_space Space>                                                  \
  T atomic_##name(atomic<T, Space> object, typename atomic<T, Space>::value_type operand,          \
                  memory_order order = memory_order::relaxed) {                                    \
    return object.name(operand, order);                                                            \
  }
WHR_SYCL_ATOMIC_UPDATES(WHR_SYCL_UPDATE)
#undef WHR_SYCL_UPDATE
#undef WHR_SYCL_ATOMIC_UPDATES

} // namespace sycl
