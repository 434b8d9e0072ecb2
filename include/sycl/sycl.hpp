// Wherry's implementation of the SYCL 2020 API: types and templates over <wherry/wherry.h>.
#pragma once

#include <sycl/detail/config.hpp>

// Work-items, groups, pointers and atomics

// Vectors and built-in functions

// Platforms, queues, commands and USM
#include <sycl/exception.hpp>
#include <sycl/property_list.hpp>

// Buffers and accessors

// Reductions and streams
