// A path by which programs written for DPC++ include vec.
#pragma once

#include <sycl/aliases.hpp>
