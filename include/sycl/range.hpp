// The extent of an index space or a buffer.
#pragma once

#include <sycl/detail/coordinates.hpp>

namespace sycl {

template <int Dimensions> class range : public detail::coordinates<range<Dimensions>, Dimensions> {
public:
  WHR_SYCL_COORDINATE_CONSTRUCTORS(range)

  constexpr size_t size() const noexcept {
    size_t product = 1;
    for (int i = 0; i < Dimensions; i++) product *= this->values_[i];
    return product;
  }
};

range(size_t) -> range<1>;
range(size_t, size_t) -> range<2>;
range(size_t, size_t, size_t) -> range<3>;

} // namespace sycl
