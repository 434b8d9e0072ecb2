// Names that oneAPI had before SYCL 2020 took them over.
#pragma once

#include <sycl/functional.hpp>
#include <sycl/sub_group.hpp>

namespace sycl::ext::oneapi {

using sycl::bit_and, sycl::bit_or, sycl::bit_xor, sycl::maximum, sycl::minimum, sycl::multiplies,
    sycl::plus;
using sycl::has_known_identity, sycl::has_known_identity_v, sycl::known_identity,
    sycl::known_identity_v;
using sycl::sub_group;

} // namespace sycl::ext::oneapi
