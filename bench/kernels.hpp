// What kernels.cpp is measured against. Every failure is thrown.
#pragma once

#include <cstddef>

/// A round of launches is this many, each adding 1 to so many integers, and then one wait.
inline constexpr int launch_count = 1000;
inline constexpr size_t launch_items = 256;

inline constexpr unsigned nvidia_vendor_id = 0x10DE;

void launch_raw_opencl();

namespace cuda_c {

void launch_raw();

inline constexpr int tile = 16;

// These return before the kernel has run.
template <class T> void copy(size_t n, const T *a, T *c);
template <class T> void triad(size_t n, const T *a, const T *b, T scale, T *c);
template <class T> void dot(size_t n, const T *a, const T *b, T *scratch, T *sum);
void multiply(int n, const float *a, const float *b, float *c);
void stencil(size_t n, const float *in, float *out);
void wait();

} // namespace cuda_c
