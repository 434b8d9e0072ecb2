// A work-item's private part of a reduction.
#pragma once

#include <sycl/functional.hpp>

#include <type_traits>

namespace sycl {

template <class T, class BinaryOperation, int Dimensions = 0, bool HasIdentity = true>
class reducer;

namespace detail {

/// The combination of some of a reduction's values, maybe of none.
template <class T, bool HasIdentity> struct partial_result {
  T value;

  template <class Op> void add(Op &op, const T &more) { value = op(value, more); }
  template <class Op> void merge(Op &op, const partial_result &other) { add(op, other.value); }
};

template <class T> struct partial_result<T, false> {
  union {
    char nothing; // T need not have a default constructor
    T value;
  };
  bool has_value = false;

  partial_result() : nothing() {}

  template <class Op> void add(Op &op, const T &more) {
    if (has_value)
      value = op(value, more);
    else
      value = more;
    has_value = true;
  }
  template <class Op> void merge(Op &op, const partial_result &other) {
    if (other.has_value) add(op, other.value);
  }
};

/// What sycl::reduction returns.
template <class T, class Op, bool HasIdentity> struct reduction_variable {
  using partial = partial_result<T, HasIdentity>;
  using reducer_type = reducer<T, Op, 0, HasIdentity>;

  T *address;
  partial empty; ///< the identity, if there is one
  Op op;
  bool replaces; ///< the variable's first value is left out

  void merge(partial &into, const partial &other) const {
    Op call = op;
    into.merge(call, other);
  }

  void finish(const partial &total) const {
    partial result = empty;
    if (!replaces) {
      Op call = op;
      result.add(call, *address);
    }
    merge(result, total);
    *address = result.value;
  }
};

struct reducer_access {
  template <class Reducer> static const auto &result(const Reducer &source) {
    return source.result_;
  }
};

} // namespace detail

template <class T, class BinaryOperation, int Dimensions, bool HasIdentity> class reducer {
  static_assert(Dimensions == 0, "reductions over spans are not supported");

  using operation = detail::operation;
  static constexpr operation kind = detail::operation_on<BinaryOperation, T>;
  static constexpr bool is_integer = std::is_integral_v<T>;

public:
  using value_type = T;
  using binary_operation = BinaryOperation;
  static constexpr int dimensions = Dimensions;

  explicit reducer(const detail::reduction_variable<T, BinaryOperation, HasIdentity> &variable)
      : result_(variable.empty), empty_(variable.empty), op_(variable.op) {}
  reducer(const reducer &) = delete;
  reducer &operator=(const reducer &) = delete;

  reducer &combine(const T &partial) {
    result_.add(op_, partial);
    return *this;
  }

  template <bool Known = HasIdentity, std::enable_if_t<Known, int> = 0> T identity() const {
    return empty_.value;
  }

#define WHR_SYCL_SHORTHAND(op, condition)                                                          \
  template <bool Suits = (condition), std::enable_if_t<Suits, int> = 0>                            \
  reducer &operator op(const T &partial) {                                                         \
    return combine(partial);                                                                       \
  }
  WHR_SYCL_SHORTHAND(+=, kind == operation::plus)
  WHR_SYCL_SHORTHAND(*=, kind == operation::multiplies)
  WHR_SYCL_SHORTHAND(&=, kind == operation::bit_and && is_integer)
  WHR_SYCL_SHORTHAND(|=, kind == operation::bit_or && is_integer)
  WHR_SYCL_SHORTHAND(^=, kind == operation::bit_xor && is_integer)
#undef WHR_SYCL_SHORTHAND

  template <
      class U = T,
      std::enable_if_t<kind == operation::plus && is_integer && !std::is_same_v<U, bool>, int> = 0>
  reducer &operator++() {
    return combine(1);
  }
  /// Not in the specification, but programs write it.
  template <class Self = reducer> auto operator++(int) -> decltype(void(++std::declval<Self &>())) {
    ++*this;
  }

private:
  friend detail::reducer_access;

  detail::partial_result<T, HasIdentity> result_, empty_;
  BinaryOperation op_;
};

} // namespace sycl
