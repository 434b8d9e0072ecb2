#pragma once

#include <sycl/sycl.hpp>

#include <complex>
#include <sys/wait.h>
#include <unistd.h>

#include "../items/shared_array.hpp"
#include "../queues/thrown.hpp"
#include "../test.hpp"
