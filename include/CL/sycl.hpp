// The SYCL 1.2.1 spelling of the header and its namespace.
#pragma once

// It comes first, so that it can be precompiled.
#include <sycl/sycl.hpp>

#include <sycl/old_exceptions.hpp>

namespace cl {
namespace sycl = ::sycl;
}
