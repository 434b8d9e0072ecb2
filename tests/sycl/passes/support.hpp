#pragma once

#include <sycl/sycl.hpp>

#include <complex>
#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

#include "../mirrored_array.hpp"
#include "../queues/thrown.hpp"

#include "../items/capture.hpp"
