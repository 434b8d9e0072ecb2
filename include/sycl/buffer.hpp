// Typed arrays that follow the commands which use them. <wherry/buffer.h> does the work.
#pragma once

#include <sycl/buffer_allocator.hpp>
#include <sycl/detail/checked_size.hpp>
#include <sycl/detail/final_data.hpp>

#include <cstring>
#include <iterator>
#include <new>
#include <vector>

namespace sycl {

class handler;

namespace detail {

template <class T> struct undeduced {
  using type = T;
};

template <class A> using if_allocator = decltype(std::declval<A &>().allocate(size_t{}), int{});
template <class Iterator>
using if_input_iterator =
    std::enable_if_t<std::is_base_of_v<std::input_iterator_tag,
                                       typename std::iterator_traits<Iterator>::iterator_category>,
                     int>;
template <class Container>
using contained_t = std::remove_pointer_t<decltype(void(std::size(std::declval<Container &>())),
                                                   std::data(std::declval<Container &>()))>;

struct buffer_access {
  template <class Buffer> static const ref_ptr<buffer_state> &state(const Buffer &source) noexcept {
    return source.state_;
  }
};

} // namespace detail

template <class T, int Dimensions, class AllocatorT> class buffer {
  using element = std::remove_const_t<T>;
  using extent = range<Dimensions>;
  using state = detail::ref_ptr<detail::buffer_state>;
  using memory = detail::host_memory;
  // Or a property in its place would be deduced as the allocator.
  using allocator_arg = typename detail::undeduced<AllocatorT>::type;

  template <class Container>
  using if_container = std::enable_if_t<
      Dimensions == 1 && std::is_same_v<const detail::contained_t<Container>, const T>, int>;
  template <class U>
  using if_elements = std::enable_if_t<std::is_same_v<const std::remove_extent_t<U>, const T>, int>;
  template <class Iterator>
  using if_iterator = std::enable_if_t<Dimensions == 1, detail::if_input_iterator<Iterator>>;
  template <class U, int D>
  using rebound = buffer<
      U, D,
      typename std::allocator_traits<AllocatorT>::template rebind_alloc<std::remove_const_t<U>>>;

public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using allocator_type = AllocatorT;

  buffer(const extent &size, allocator_arg allocator, const property_list &properties = {})
      : range_(size), allocator_(allocator) {
    create(properties);
  }
  buffer(const extent &size, const property_list &properties = {})
      : buffer(size, AllocatorT(), properties) {}

  buffer(T *data, const extent &size, allocator_arg allocator, const property_list &properties = {})
      : range_(size), allocator_(allocator) {
    attach(data, nullptr, properties);
  }
  buffer(T *data, const extent &size, const property_list &properties = {})
      : buffer(data, size, AllocatorT(), properties) {}

  template <class U = T, std::enable_if_t<!std::is_const_v<U>, int> = 0>
  buffer(const T *data, const extent &size, allocator_arg allocator,
         const property_list &properties = {})
      : range_(size), allocator_(allocator) {
    attach(data, nullptr, properties);
  }
  template <class U = T, std::enable_if_t<!std::is_const_v<U>, int> = 0>
  buffer(const T *data, const extent &size, const property_list &properties = {})
      : buffer(data, size, AllocatorT(), properties) {}

  template <class Container, if_container<Container> = 0>
  buffer(Container &container, allocator_arg allocator, const property_list &properties = {})
      : buffer(std::data(container), extent(std::size(container)), allocator, properties) {}
  template <class Container, if_container<Container> = 0>
  buffer(Container &container, const property_list &properties = {})
      : buffer(container, AllocatorT(), properties) {}

  template <class U, if_elements<U> = 0>
  buffer(const std::shared_ptr<U> &data, const extent &size, allocator_arg allocator,
         const property_list &properties = {})
      : range_(size), allocator_(allocator) {
    attach(data.get(), data, properties);
  }
  template <class U, if_elements<U> = 0>
  buffer(const std::shared_ptr<U> &data, const extent &size, const property_list &properties = {})
      : buffer(data, size, AllocatorT(), properties) {}

  template <class U, class Deleter, if_elements<U> = 0>
  buffer(std::unique_ptr<U, Deleter> &&data, const extent &size, allocator_arg allocator,
         const property_list &properties = {})
      : buffer(std::shared_ptr<U>(std::move(data)), size, allocator, properties) {}
  template <class U, class Deleter, if_elements<U> = 0>
  buffer(std::unique_ptr<U, Deleter> &&data, const extent &size,
         const property_list &properties = {})
      : buffer(std::move(data), size, AllocatorT(), properties) {}

  // NOLINTBEGIN(performance-unnecessary-value-param): by value, so that an array decays
  template <class Iterator, if_iterator<Iterator> = 0>
  buffer(Iterator first, Iterator last, allocator_arg allocator,
         const property_list &properties = {})
      : allocator_(allocator) {
    using category = typename std::iterator_traits<Iterator>::iterator_category;
    if constexpr (std::is_base_of_v<std::forward_iterator_tag, category>) {
      range_ = extent(static_cast<size_t>(std::distance(first, last)));
      create_from(first, properties);
    } else {
      const std::vector<element> gathered(first, last);
      range_ = extent(gathered.size());
      create_from(gathered.begin(), properties);
    }
  }
  template <class Iterator, if_iterator<Iterator> = 0>
  buffer(Iterator first, Iterator last, const property_list &properties = {})
      : buffer(first, last, AllocatorT(), properties) {}
  // NOLINTEND(performance-unnecessary-value-param)

  buffer(buffer &whole, const id<Dimensions> &origin, const extent &size)
      : range_(size), allocator_(whole.allocator_) {
    if (whole.is_sub_buffer())
      detail::raise(errc::invalid, "sub-buffer: the parent is itself a sub-buffer");
    detail::check_inside("sub-buffer", size, origin, whole.range_);
    if (!detail::is_contiguous(size, whole.range_))
      detail::raise(errc::invalid, "sub-buffer: the range " + detail::to_text(size) +
                                       " is not contiguous in " + detail::to_text(whole.range_));
    size_t start = size.size() ? detail::linearize(origin, whole.range_) * sizeof(T) : 0;
    state_ = state(new detail::buffer_state(whole.state_, start, byte_size()));
  }

  extent get_range() const { return range_; }
  size_t size() const noexcept { return range_.size(); }
  size_t byte_size() const noexcept { return size() * sizeof(T); }
  WHR_SYCL_DEPRECATED("use size") size_t get_count() const { return size(); }
  WHR_SYCL_DEPRECATED("use byte_size") size_t get_size() const { return byte_size(); }
  AllocatorT get_allocator() const { return allocator_; }
  bool is_sub_buffer() const { return static_cast<bool>(state_->parent); }

  template <class Property> bool has_property() const noexcept {
    return state_->properties.template has_property<Property>();
  }
  template <class Property> Property get_property() const {
    return state_->properties.template get_property<Property>();
  }

  template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
  accessor<T, Dimensions, Mode, Target> get_access(handler &group) {
    return {*this, group};
  }
  template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
  accessor<T, Dimensions, Mode, Target> get_access(handler &group, extent part,
                                                   id<Dimensions> offset = {}) {
    return {*this, group, part, offset};
  }
  template <access_mode Mode, target Target = target::host_buffer>
  WHR_SYCL_DEPRECATED("use get_host_access")
  accessor<T, Dimensions, Mode, Target> get_access() {
    return {*this};
  }
  template <access_mode Mode, target Target = target::host_buffer>
  WHR_SYCL_DEPRECATED("use get_host_access")
  accessor<T, Dimensions, Mode, Target> get_access(extent part, id<Dimensions> offset = {}) {
    return {*this, part, offset};
  }
  template <class... Args> auto get_access(Args &&...args) { return accessor(*this, args...); }
  template <class... Args> auto get_host_access(Args &&...args) {
    return host_accessor(*this, args...);
  }

  template <class Destination = std::nullptr_t> void set_final_data(Destination output = nullptr) {
    state_->destination =
        detail::ref_ptr<detail::final_data>(detail::new_final_data<element>(std::move(output)));
    state_->redirected = true;
  }
  void set_write_back(bool flag = true) { state_->write_back = state_->forced = flag; }

  template <class U, int D> rebound<U, D> reinterpret(range<D> size) const {
    size_t bytes = detail::checked_bytes(size, sizeof(U));
    if (bytes != byte_size())
      detail::raise(errc::invalid, "reinterpret: the new type and range make " +
                                       std::to_string(bytes) + " bytes, and the buffer has " +
                                       std::to_string(byte_size()));
    return {detail::buffer_access(), *this, size};
  }
  template <class U, int D = Dimensions,
            std::enable_if_t<D == 1 || (D == Dimensions && sizeof(U) == sizeof(T)), int> = 0>
  rebound<U, D> reinterpret() const {
    if constexpr (D == 1)
      return reinterpret<U, 1>(range<1>(byte_size() / sizeof(U)));
    else
      return reinterpret<U, D>(range_);
  }

  friend bool operator==(const buffer &a, const buffer &b) noexcept {
    return a.state_.get() == b.state_.get();
  }
  friend bool operator!=(const buffer &a, const buffer &b) noexcept { return !(a == b); }

private:
  template <class, int, class> friend class buffer;
  friend struct detail::buffer_access;

  template <class U, int D, class A>
  buffer(detail::buffer_access, const buffer<U, D, A> &other, const extent &size)
      : state_(other.state_), range_(size), allocator_(other.allocator_) {}

  void create(memory kind, const void *data, std::shared_ptr<const void> owner,
              const property_list &properties) {
    state_ = state(new detail::buffer_state(detail::checked_bytes(range_, sizeof(T)), alignof(T),
                                            kind, data, std::move(owner), properties));
  }

  void create(const property_list &properties) {
    if constexpr (std::is_same_v<AllocatorT, buffer_allocator<element>>) {
      create(memory::runtime, nullptr, nullptr, properties);
    } else {
      typename std::allocator_traits<AllocatorT>::template rebind_alloc<element> source(allocator_);
      size_t count = detail::checked_bytes(range_, sizeof(T)) / sizeof(T);
      if (count == 0) return create(memory::runtime, nullptr, nullptr, properties);
      element *data = source.allocate(count);
      if (!data) detail::raise(errc::memory_allocation, "buffer: its allocator gave no memory");
      auto give_back = [source, count](element *p) mutable { source.deallocate(p, count); };
      create(memory::allocator, data, std::shared_ptr<const void>(data, give_back), properties);
    }
  }

  template <class Iterator> void create_from(Iterator first, const property_list &properties) {
    create(properties);
    if (size() == 0) return;
    detail::mapping contents(state_->host_access(WHR_ACCESS_OVERWRITE));
    if constexpr (std::is_same_v<Iterator, const element *>)
      std::memcpy(contents.address(), first, byte_size());
    else
      std::uninitialized_copy_n(first, size(), static_cast<element *>(contents.address()));
  }

  template <class U>
  void attach(U *data, const std::shared_ptr<const void> &owner, const property_list &properties) {
    if (!data) return create(properties);
    if constexpr (std::is_const_v<T>) {
      create(memory::borrowed, data, owner, properties);
    } else if constexpr (std::is_const_v<U>) {
      // Host accessors may write to the buffer, but not to this memory.
      create_from(data, properties);
    } else {
      create(owner ? memory::shared : memory::lent, data, owner, properties);
      if (has_property<property::buffer::use_mutex>())
        state_->mutex = get_property<property::buffer::use_mutex>().get_mutex_ptr();
    }
  }

  state state_;
  extent range_;
  AllocatorT allocator_;
};

/// Takes the brackets off a macro argument that holds commas.
#define WHR_SYCL_LIST(...) __VA_ARGS__

// Each source of data, with an allocator and without.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists and types
#define WHR_SYCL_GUIDES(parameters, arguments, Element, D)                                         \
  template <WHR_SYCL_LIST parameters>                                                              \
  buffer(WHR_SYCL_LIST arguments, const property_list & = {}) -> buffer<Element, D>;               \
  template <class A, WHR_SYCL_LIST parameters, detail::if_allocator<A> = 0>                        \
  buffer(WHR_SYCL_LIST arguments, A, const property_list & = {}) -> buffer<Element, D, A>;
// NOLINTEND(bugprone-macro-parentheses)
WHR_SYCL_GUIDES((class T, int D), (const T *, const range<D> &), T, D)
WHR_SYCL_GUIDES((class T, int D), (const std::shared_ptr<T> &, const range<D> &),
                std::remove_extent_t<T>, D)
WHR_SYCL_GUIDES((class T, class Deleter, int D), (std::unique_ptr<T, Deleter> &&, const range<D> &),
                std::remove_extent_t<T>, D)
WHR_SYCL_GUIDES((class I, detail::if_input_iterator<I> = 0), (I, I),
                typename std::iterator_traits<I>::value_type, 1)
WHR_SYCL_GUIDES((class C), (C &), std::remove_const_t<detail::contained_t<C>>, 1)
#undef WHR_SYCL_GUIDES

} // namespace sycl

// NOLINTBEGIN(bugprone-std-namespace-modification): a specialization for a type of ours
template <class T, int D, class A> struct std::hash<sycl::buffer<T, D, A>> {
  size_t operator()(const sycl::buffer<T, D, A> &source) const noexcept {
    return reinterpret_cast<uintptr_t>(sycl::detail::buffer_access::state(source).get());
  }
};
// NOLINTEND(bugprone-std-namespace-modification)
