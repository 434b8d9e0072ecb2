// The SYCL 1.2.1 spelling of the header and its namespace.
#pragma once

#include <sycl/old_exceptions.hpp>
#include <sycl/sycl.hpp>

namespace cl {
namespace sycl = ::sycl;
}
