// Kernels that every file which includes this has a copy of.
#pragma once

#include "launch.hpp"

WHR_SYCL_HIDDEN inline int run_inline(rig &device) {
  return device.value_of([] { return 7; });
}

template <class T> WHR_SYCL_HIDDEN int run_template(rig &device) {
  return device.value_of([] { return int(sizeof(T)); });
}
