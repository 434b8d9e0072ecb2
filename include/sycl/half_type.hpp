// A path by which programs written for DPC++ include half.
#pragma once

#include <sycl/aliases.hpp>
