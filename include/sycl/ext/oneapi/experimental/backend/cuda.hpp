// Programs for oneAPI's CUDA back end include this. All that they need is in <sycl/sycl.hpp>.
#pragma once

#include <sycl/sycl.hpp>
