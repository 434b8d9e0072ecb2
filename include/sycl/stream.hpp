// Text output from kernels. They only append records to a log: see <wherry/print.h>.
#pragma once

#include <sycl/atomic_ref.hpp>
#include <sycl/h_item.hpp>
#include <sycl/handler.hpp>
#include <sycl/nd_item.hpp>
#include <sycl/property_list.hpp>
#include <sycl/vec.hpp>
#include <wherry/print.h>

#include <algorithm>
#include <cstdio>
#include <memory>

namespace sycl {

#define WHR_SYCL_MANIPULATORS(X)                                                                   \
  X(flush, FLUSH, 0)                                                                               \
  X(dec, BASE, 10)                                                                                 \
  X(hex, BASE, 16)                                                                                 \
  X(oct, BASE, 8)                                                                                  \
  X(noshowbase, SHOW_BASE, 0)                                                                      \
  X(showbase, SHOW_BASE, 1)                                                                        \
  X(noshowpos, SHOW_SIGN, 0)                                                                       \
  X(showpos, SHOW_SIGN, 1)                                                                         \
  X(endl, FLUSH, '\n')                                                                             \
  X(fixed, NOTATION, 'f')                                                                          \
  X(scientific, NOTATION, 'e')                                                                     \
  X(hexfloat, NOTATION, 'a')                                                                       \
  X(defaultfloat, NOTATION, 'g')

// Each manipulator's number holds the record that it writes.
#define WHR_SYCL_ENUMERATOR(name, kind, value) name = (value) << 8 | WHR_PRINT_##kind,
#define WHR_SYCL_CONSTANT(name, kind, value) inline constexpr auto name = stream_manipulator::name;
enum class stream_manipulator { WHR_SYCL_MANIPULATORS(WHR_SYCL_ENUMERATOR) };
WHR_SYCL_MANIPULATORS(WHR_SYCL_CONSTANT)
#undef WHR_SYCL_CONSTANT
#undef WHR_SYCL_ENUMERATOR
#undef WHR_SYCL_MANIPULATORS

namespace detail {

struct stream_setting {
  whr_print_kind kind;
  int value;
};

/// The device's end of a log. All of this is inlined at each operand, and drivers are slow to build
/// branches and atomics, so there are as few as can be.
struct stream_log {
  whr_print_record *records; ///< the count, `capacity` more, and one that takes what does not fit
  std::uint32_t capacity;

  void put(whr_print_kind kind, std::uint64_t value) const { write(reserve(1), kind, value); }

  void put(const char *text) const {
    size_t size = 0;
    while (text && text[size]) size++;
    size_t position = reserve(static_cast<std::uint32_t>((size + 7) / 8));
    for (size_t first = 0; first < size; first += 8) {
      std::uint64_t packed = 0;
      for (size_t i = 0; i < 8 && first + i < size; i++)
        packed |= std::uint64_t{static_cast<unsigned char>(text[first + i])} << 8 * i;
      write(position++, WHR_PRINT_TEXT, packed);
    }
  }

private:
  /// Counts in the lower half of the first record's value, so as to need no 64-bit atomics.
  size_t reserve([[maybe_unused]] std::uint32_t count) const {
#ifdef __SYCL_DEVICE_ONLY__
    return atomic_ref<std::uint32_t, memory_order::relaxed, memory_scope::device,
                      access::address_space::global_space>(
               *reinterpret_cast<std::uint32_t *>(&records->value))
        .fetch_add(count);
#else
    raise(errc::invalid, "a stream can be written to only in a kernel");
#endif
  }

  void write(size_t position, whr_print_kind kind, std::uint64_t value) const {
    whr_print_record &record = records[1 + (position < capacity ? position : capacity)];
    record.tag = linearize(global_id<3>(), global_range<3>()) << 8 | kind;
    record.value = value;
  }
};

/// A manipulator on its way to a stream. As a temporary it dies with its statement, which is as
/// long as most manipulators last. A statement that prints nothing leaves them in force.
class stream_statement {
public:
  stream_statement(stream_setting setting) : setting_(setting) {}
  stream_statement(stream_manipulator which)
      : setting_{static_cast<whr_print_kind>(static_cast<int>(which) & 0xff),
                 static_cast<int>(which) >> 8} {}
  stream_statement(const stream_statement &) = delete;
#ifdef __SYCL_DEVICE_ONLY__
  ~stream_statement() {
    if (setting_.kind >= WHR_PRINT_BASE) log_.put(WHR_PRINT_END_STATEMENT, 0);
  }
#endif

  void apply(const stream_log &log) const {
    log_ = log;
    log.put(setting_.kind, static_cast<std::uint64_t>(setting_.value));
  }

private:
  stream_setting setting_;
  mutable stream_log log_{};
};

} // namespace detail

inline detail::stream_setting setprecision(int precision) {
  return {WHR_PRINT_PRECISION, precision};
}
inline detail::stream_setting setw(int width) { return {WHR_PRINT_WIDTH, width}; }

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): SYCL gives << that signature
class stream {
public:
  stream(size_t total_buffer_size, size_t work_item_buffer_size, handler &cgh,
         const property_list & = {})
      : size_(total_buffer_size), work_item_size_(work_item_buffer_size) {
    using steps = detail::handler_access;
    // A record may hold a single character, and a manipulator's holds none.
    size_t characters = std::min<size_t>(size_, 1 << 24);
    size_t length = characters + std::min<size_t>(3 * characters, 1 << 18) + 1024;
    size_t bytes = length * sizeof(whr_print_record);
    log_ = {static_cast<whr_print_record *>(steps::scratch(cgh, bytes + sizeof(whr_print_record))),
            static_cast<std::uint32_t>(length - 1)};
    whr_print_record none{};
    steps::add_fill(cgh, log_.records, &none, sizeof none, 1);

    std::shared_ptr<whr_print_record[]> copy(new whr_print_record[length]);
    steps::copy_after(cgh, copy.get(), log_.records, bytes);
    steps::after(cgh, [copy, length, promised = size_] {
      size_t written = 0;
      detail::check(whr_print_log(copy.get(), length, stdout, &written));
      if (copy[0].value >= length && written < promised)
        std::fputs("sycl::stream: some output was lost; give it a larger buffer\n", stderr);
    });
  }

  size_t size() const noexcept { return size_; }
  size_t get_work_item_buffer_size() const { return work_item_size_; }
  WHR_SYCL_DEPRECATED("use size") size_t get_size() const { return size_; }
  WHR_SYCL_DEPRECATED("use get_work_item_buffer_size")
  size_t get_max_statement_size() const { return work_item_size_; }

  // No property applies to a stream.
  template <class Property> bool has_property() const noexcept { return false; }
  template <class Property> Property get_property() const {
    return property_list().get_property<Property>();
  }

  friend bool operator==(const stream &a, const stream &b) noexcept {
    return a.log_.records == b.log_.records;
  }
  friend bool operator!=(const stream &a, const stream &b) noexcept { return !(a == b); }

  friend const stream &operator<<(const stream &out, const detail::stream_statement &manipulator) {
    manipulator.apply(out.log_);
    return out;
  }

  friend const stream &operator<<(const stream &out, const char *text) {
    out.log_.put(text);
    return out;
  }

  template <class T, std::enable_if_t<!std::is_same_v<T, char>, int> = 0>
  friend const stream &operator<<(const stream &out, const T *pointer) {
    out.log_.put(WHR_PRINT_POINTER, reinterpret_cast<std::uintptr_t>(pointer));
    return out;
  }

  // Not a template, so that what converts to a number is printed as one.
#define WHR_SYCL_PRINT(T, kind, bits)                                                              \
  friend const stream &operator<<(const stream &out, T value) {                                    \
    out.log_.put(WHR_PRINT_##kind, static_cast<std::uint64_t>(bits));                              \
    return out;                                                                                    \
  }
  WHR_SYCL_PRINT(char, TEXT, static_cast<unsigned char>(value))
  WHR_SYCL_PRINT(int, SIGNED, value)
  WHR_SYCL_PRINT(long, SIGNED, value)
  WHR_SYCL_PRINT(long long, SIGNED, value)
  WHR_SYCL_PRINT(unsigned, UNSIGNED, value)
  WHR_SYCL_PRINT(unsigned long, UNSIGNED, value)
  WHR_SYCL_PRINT(unsigned long long, UNSIGNED, value)
  WHR_SYCL_PRINT(float, FLOAT, __builtin_bit_cast(std::uint32_t, value))
  WHR_SYCL_PRINT(double, DOUBLE, __builtin_bit_cast(std::uint64_t, value))
#undef WHR_SYCL_PRINT

  friend const stream &operator<<(const stream &out, bool value) {
    return out << (value ? "true" : "false");
  }

private:
  friend struct std::hash<stream>;

  detail::stream_log log_;
  size_t size_, work_item_size_;
};

namespace detail {

template <class List> const stream &print_list(const stream &out, const List &values, int count) {
  for (int i = 0; i < count; i++) {
    if (i) out << ", ";
    if constexpr (std::is_same_v<std::decay_t<decltype(values[i])>, std::byte>)
      out << static_cast<unsigned>(values[i]);
    else
      out << +values[i];
  }
  return out;
}

} // namespace detail
// NOLINTEND(bugprone-return-const-ref-from-parameter)

template <class T, access::address_space Space, access::decorated Decorated>
const stream &operator<<(const stream &out, const multi_ptr<T, Space, Decorated> &pointer) {
  return out << static_cast<const void *>(pointer.get());
}

template <class T, int N> const stream &operator<<(const stream &out, const vec<T, N> &values) {
  return detail::print_list(out, values, N);
}
template <class T, int... Index>
const stream &operator<<(const stream &out, const detail::swizzle_view<T, Index...> &values) {
  return out << vec<std::remove_const_t<T>, sizeof...(Index)>(values);
}

template <int D> const stream &operator<<(const stream &out, const id<D> &index) {
  return detail::print_list(out << '{', index, D) << '}';
}
template <int D> const stream &operator<<(const stream &out, const range<D> &extent) {
  return out << id<D>(extent);
}

template <int D, bool WithOffset>
const stream &operator<<(const stream &out, const item<D, WithOffset> &self) {
  out << "item(range: " << self.get_range() << ", id: " << self.get_id();
  if constexpr (WithOffset) out << ", offset: " << self.get_offset();
  return out << ')';
}

template <int D> const stream &operator<<(const stream &out, const nd_range<D> &space) {
  return out << "nd_range(global_range: " << space.get_global_range()
             << ", local_range: " << space.get_local_range() << ", offset: " << space.get_offset()
             << ')';
}

template <int D> const stream &operator<<(const stream &out, const nd_item<D> &self) {
  return out << "nd_item(global_id: " << self.get_global_id()
             << ", local_id: " << self.get_local_id() << ')';
}

template <int D> const stream &operator<<(const stream &out, const h_item<D> &self) {
  return out << "h_item(global_id: " << self.get_global_id()
             << ", logical_local_id: " << self.get_logical_local_id()
             << ", physical_local_id: " << self.get_physical_local_id() << ')';
}

template <int D> const stream &operator<<(const stream &out, const group<D> &self) {
  return out << "group(id: " << self.get_group_id() << ", global_range: " << self.get_global_range()
             << ", local_range: " << self.get_local_range()
             << ", group_range: " << self.get_group_range() << ')';
}

} // namespace sycl

template <> struct std::hash<sycl::stream> {
  std::size_t operator()(const sycl::stream &out) const noexcept {
    return std::hash<const void *>()(out.log_.records);
  }
};
