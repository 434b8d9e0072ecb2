// What the SYCL header asks of a device, for NVIDIA's GPUs. The header names SPIR-V's built-ins
// whatever the target, and these are their definitions. wherry-c++ holds them as bitcode.
#include "atomics.hpp"
#include "groups.hpp"
#include "items.hpp"
#include "math.hpp"
