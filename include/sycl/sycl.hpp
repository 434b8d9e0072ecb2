// Wherry's implementation of the SYCL 2020 API: types and templates over <wherry/wherry.h>.
#pragma once

#include <sycl/detail/config.hpp>

// Programs count on getting these, as they do from other implementations.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include <sycl/detail/hide_macros.hpp>

// Work-items, groups, pointers and atomics
#include <sycl/access.hpp>
#include <sycl/atomic.hpp>
#include <sycl/atomic_ref.hpp>
#include <sycl/device_copyable.hpp>
#include <sycl/ext/oneapi/free_function_queries.hpp>
#include <sycl/ext/oneapi/functional.hpp>
#include <sycl/ext/oneapi/group_local_memory.hpp>
#include <sycl/functional.hpp>
#include <sycl/group.hpp>
#include <sycl/group_algorithms.hpp>
#include <sycl/group_functions.hpp>
#include <sycl/id.hpp>
#include <sycl/item.hpp>
#include <sycl/memory_model.hpp>
#include <sycl/multi_ptr.hpp>
#include <sycl/nd_item.hpp>
#include <sycl/nd_range.hpp>
#include <sycl/private_memory.hpp>
#include <sycl/range.hpp>
#include <sycl/span.hpp>
#include <sycl/sub_group.hpp>

// Vectors and built-in functions
#include <sycl/aliases.hpp>
#include <sycl/bit_cast.hpp>
#include <sycl/builtins.hpp>
#include <sycl/ext/oneapi/bfloat16.hpp>
#include <sycl/ext/oneapi/bfloat16_math.hpp>
#include <sycl/half.hpp>
#include <sycl/marray.hpp>
#include <sycl/vec.hpp>

// Platforms, queues, commands and USM
#include <sycl/aspect.hpp>
#include <sycl/backend.hpp>
#include <sycl/class_aliases.hpp>
#include <sycl/context.hpp>
#include <sycl/device.hpp>
#include <sycl/device_selector.hpp>
#include <sycl/event.hpp>
#include <sycl/exception.hpp>
#include <sycl/ext/device_info.hpp>
#include <sycl/ext/hints.hpp>
#include <sycl/ext/oneapi/experimental/graph.hpp>
#include <sycl/handler.hpp>
#include <sycl/info.hpp>
#include <sycl/interop.hpp>
#include <sycl/property_list.hpp>
#include <sycl/queue.hpp>
#include <sycl/usm.hpp>
#include <sycl/usm_allocator.hpp>

// Buffers and accessors
#include <sycl/accessor.hpp>
#include <sycl/buffer.hpp>
#include <sycl/detail/accessor_ops.hpp>
#include <sycl/host_accessor.hpp>
#include <sycl/local_accessor.hpp>

// Kernel bundles and specialization constants
#include <sycl/bundle_functions.hpp>
#include <sycl/detail/launch_choices.hpp>
#include <sycl/ext/oneapi/free_function_kernels.hpp>
#include <sycl/ext/oneapi/kernel_compiler.hpp>
#include <sycl/ext/wherry/cache.hpp>
#include <sycl/kernel.hpp>
#include <sycl/kernel_bundle.hpp>
#include <sycl/kernel_id.hpp>
#include <sycl/specialization_id.hpp>

// Reductions and streams
#include <sycl/ext/oneapi/experimental/builtins.hpp>
#include <sycl/reduction.hpp>
#include <sycl/stream.hpp>

#include <sycl/detail/restore_macros.hpp>
