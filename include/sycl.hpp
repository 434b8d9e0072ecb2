// DPC++ has the header under this name too.
#pragma once

#include <sycl/sycl.hpp>
