#pragma once

#include <sycl/sycl.hpp>

#include <complex>
#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

#include "../items/shared_array.hpp"
#include "../queues/thrown.hpp"

#include "../items/capture.hpp"
