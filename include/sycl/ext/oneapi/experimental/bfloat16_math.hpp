// Where bfloat16's math functions were before oneAPI made them a supported extension.
#pragma once

#include <sycl/ext/oneapi/bfloat16_math.hpp>
