// What the classes over a handle of the C API have in common.
#pragma once

#include <sycl/exception.hpp>
#include <wherry/wherry.h>

#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace sycl {

class device;
class event;
class handler;
class platform;
class queue;

namespace detail {

/// The way between an object and its handle, which is no part of the API.
struct handles {
  template <class Object> static auto *of(const Object &object) noexcept { return object.handle(); }
  template <class Object, class... Parts> static Object wrap(Parts &&...parts) {
    return Object(handles{}, std::forward<Parts>(parts)...);
  }
};

template <class Object> struct handle_hash {
  std::size_t operator()(const Object &object) const noexcept {
    return std::hash<const void *>()(handles::of(object));
  }
};

/// A struct of the C API that begins with its size.
template <class Struct> Struct sized() noexcept {
  Struct result{};
  result.struct_size = sizeof result;
  return result;
}

/// What `call` says of `handle`. For the calls that cannot fail on a live one.
template <class Handle, class Info>
Info describe(whr_status (*call)(Handle *, Info *), Handle *handle) noexcept {
  Info info = sized<Info>();
  call(handle, &info);
  return info;
}

/// Devices and platforms are nothing but their handle, so the C API can take an array of them.
template <class Handle, class Object> Handle **as_handles(Object *objects) noexcept {
  static_assert(std::is_standard_layout_v<Object> && sizeof(Object) == sizeof(Handle *));
  return reinterpret_cast<Handle **>(objects);
}

/// The result of a `list` call, which takes `first` before its usual parameters.
template <class Object, class Handle, class Call, class... First>
[[gnu::cold]] std::vector<Object> list(Call call, First... first) {
  std::size_t count = 0;
  check(call(first..., 0, nullptr, &count));
  std::vector<Object> objects(count, handles::wrap<Object>(static_cast<Handle *>(nullptr)));
  check(call(first..., count, as_handles<Handle>(objects.data()), &count));
  return objects;
}

template <class Param, class Object>
using info_t = std::enable_if_t<std::is_same_v<typename Param::object_type, Object>,
                                typename Param::return_type>;

} // namespace detail
} // namespace sycl

/// The members that every such class has. It defines `handle()`, and no back end has
/// descriptors of its own.
#define WHR_SYCL_HANDLE_MEMBERS(Class) WHR_SYCL_MEMBERS_EQUAL_BY(Class, handle)
#define WHR_SYCL_MEMBERS_EQUAL_BY(Class, identity)                                                 \
  friend struct detail::handles;                                                                   \
  friend bool operator==(const Class &a, const Class &b) noexcept {                                \
    return a.identity() == b.identity();                                                           \
  }                                                                                                \
  friend bool operator!=(const Class &a, const Class &b) noexcept { return !(a == b); }            \
  template <class Param> detail::info_t<Param, Class> get_info() const {                           \
    return Param::read(*this);                                                                     \
  }                                                                                                \
  template <class Param> detail::info_t<Param, Class> get_backend_info() const {                   \
    return Param::read(*this);                                                                     \
  }

#define WHR_SYCL_HANDLE_HASH(Class)                                                                \
  template <> struct std::hash<sycl::Class> : sycl::detail::handle_hash<sycl::Class> {}

/// An information descriptor: an expression of `self`, the object, and of `R`, the type. Both are
/// template parameters, so that a descriptor costs no compile time until it is used.
#define WHR_SYCL_DESCRIPTOR(Class, name, Type, ...)                                                \
  struct name {                                                                                    \
    using return_type = Type;                                                                      \
    using object_type = Class;                                                                     \
    template <class Self, class R = Type> static R read([[maybe_unused]] const Self &self) {       \
      return __VA_ARGS__;                                                                          \
    }                                                                                              \
  }
