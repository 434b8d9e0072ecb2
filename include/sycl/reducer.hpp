// A work-item's private part of a reduction.
#pragma once

#include <sycl/detail/partial_results.hpp>
#include <sycl/span.hpp>

#include <type_traits>

namespace sycl {

template <class T, class BinaryOperation, int Dimensions = 0, bool HasIdentity = true,
          class Result = detail::partial_result<T, HasIdentity>>
class reducer;

namespace detail {

/// The `Extent` of a reduction of one variable. A span's cannot be this.
inline constexpr size_t no_extent = dynamic_extent;

/// What sycl::reduction returns.
template <class T, class Op, bool HasIdentity, size_t Extent> struct reduction_variable {
  static constexpr bool is_span = Extent != no_extent;
  static constexpr bool in_place = is_span && reduces_in_place<T, Extent>;

  using single = partial_result<T, HasIdentity>;
  using partial =
      std::conditional_t<in_place, in_place_result<T>,
                         std::conditional_t<is_span, partial_array<single, Extent>, single>>;
  using reducer_type = reducer<T, Op, is_span ? 1 : 0, HasIdentity, partial>;

  T *address;
  single empty; ///< the identity, if there is one
  Op op;
  bool replaces; ///< the variable's first value is left out

  partial start() const {
    if constexpr (in_place)
      return {address};
    else
      return partial(empty);
  }

  void merge(partial &into, const partial &other) const {
    Op call = op;
    into.merge(call, other);
  }

  void finish([[maybe_unused]] const partial &total) const {
    if constexpr (!is_span)
      finish_one(*address, total);
    else if constexpr (!in_place)
      for (size_t i = 0; i != Extent; i++) finish_one(address[i], total.items[i]);
  }

private:
  void finish_one(T &variable, const single &total) const {
    Op call = op;
    single result = empty;
    if (!replaces) result.add(call, variable);
    result.merge(call, total);
    variable = result.value;
  }
};

struct reducer_access {
  template <class Reducer> static const auto &result(const Reducer &source) {
    return source.result_;
  }
};

} // namespace detail

template <class T, class BinaryOperation, int Dimensions, bool HasIdentity, class Result>
class reducer {
  using operation = detail::operation;
  static constexpr operation kind =
      Dimensions == 0 ? detail::operation_on<BinaryOperation, T> : operation::unknown;
  static constexpr bool is_integer = std::is_integral_v<T>;

public:
  using value_type = T;
  using binary_operation = BinaryOperation;
  static constexpr int dimensions = Dimensions;

  template <size_t Extent>
  explicit reducer(
      const detail::reduction_variable<T, BinaryOperation, HasIdentity, Extent> &variable)
      : result_(variable.start()), empty_(variable.empty), op_(variable.op) {}
  reducer(const reducer &) = delete;
  reducer &operator=(const reducer &) = delete;

  template <int D = Dimensions, std::enable_if_t<D == 0, int> = 0>
  reducer &combine(const T &partial) {
    result_.add(op_, partial);
    return *this;
  }

  template <int D = Dimensions, std::enable_if_t<D != 0, int> = 0> auto operator[](size_t index) {
    using element = decltype(result_.at(index));
    return reducer<T, BinaryOperation, 0, HasIdentity, element>(result_.at(index), empty_, op_);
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
  template <class, class, int, bool, class> friend class reducer;

  using single = detail::partial_result<T, HasIdentity>;

  reducer(const Result &result, const single &empty, const BinaryOperation &op)
      : result_(result), empty_(empty), op_(op) {}

  Result result_;
  single empty_;
  BinaryOperation op_;
};

} // namespace sycl
