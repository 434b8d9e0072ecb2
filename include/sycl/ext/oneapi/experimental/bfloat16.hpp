// Where bfloat16 was before oneAPI made it a supported extension.
#pragma once

#include <sycl/ext/oneapi/bfloat16.hpp>
