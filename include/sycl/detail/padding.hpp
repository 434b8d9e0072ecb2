// A value's bytes with its padding zeroed. Padding holds whatever was on the stack, and as part of
// a cache's key it would make each launch a new program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

namespace sycl::detail {

template <class T> class unpadded {
public:
  explicit unpadded(const T &value)
      : from_(reinterpret_cast<std::uintptr_t>(std::addressof(value))) {
    add(value);
  }
  const T *get() const { return reinterpret_cast<const T *>(bytes_); }

private:
  template <class Part> void add(const Part &part) {
    std::uintptr_t at = reinterpret_cast<std::uintptr_t>(std::addressof(part)) - from_;
    if (at >= sizeof(T)) return;
    if constexpr (std::is_array_v<Part>) {
      for (const auto &element : part) add(element);
#ifdef __clang__
    } else if constexpr (std::is_class_v<Part> && !std::has_unique_object_representations_v<Part>) {
      __builtin_dump_struct(std::addressof(part), *this);
#endif
    } else if constexpr (!std::is_empty_v<Part>) {
      copy(at, sizeof part);
    }
  }

  // The built-in gives texts, each field, a pointer to a field that it cannot print, and a
  // bit-field's width before a copy of it.
  template <class... Args> void operator()(Args &&...args) {
    (visit(static_cast<Args &&>(args)), ...);
  }

  template <class Arg> void visit(Arg &&arg) {
    if constexpr (std::is_lvalue_reference_v<Arg>)
      add(arg);
    else if constexpr (std::is_pointer_v<Arg>)
      add(*arg);
    else
      copy(0, sizeof(T));
  }

  void copy(std::size_t at, std::size_t size) {
    std::memcpy(bytes_ + at, reinterpret_cast<const void *>(from_ + at), size);
  }

  std::uintptr_t from_;
  alignas(T) unsigned char bytes_[sizeof(T)] = {};
};

} // namespace sycl::detail
