// The kernels of kernels.cpp, as one would write them in CUDA C.
#include "kernels.hpp"

#include <cuda.h>
#include <stdexcept>

namespace cuda_c {
namespace {

constexpr unsigned block = 256, warp = 32;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

cudaStream_t stream() {
  static cudaStream_t made;
  if (!made) check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  return made;
}

unsigned blocks_for(size_t n) { return static_cast<unsigned>((n + block - 1) / block); }

__device__ size_t position() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void add_kernel(int *count, size_t n) {
  if (size_t i = position(); i < n) count[i] += 1;
}

template <class T>
__global__ void copy_kernel(size_t n, const T *__restrict__ a, T *__restrict__ c) {
  if (size_t i = position(); i < n) c[i] = a[i];
}

template <class T>
__global__ void triad_kernel(size_t n, const T *__restrict__ a, const T *__restrict__ b, T scale,
                             T *__restrict__ c) {
  if (size_t i = position(); i < n) c[i] = a[i] + scale * b[i];
}

template <class T> __device__ void store_total(T value, T *total) {
  __shared__ T of_warps[block / warp];
  for (unsigned step = warp / 2; step; step /= 2) value += __shfl_down_sync(~0U, value, step);
  if (threadIdx.x % warp == 0) of_warps[threadIdx.x / warp] = value;
  __syncthreads();
  if (threadIdx.x) return;
  for (unsigned i = 1; i < block / warp; i++) value += of_warps[i];
  *total = value;
}

template <class T>
__global__ void dot_kernel(size_t n, const T *__restrict__ a, const T *__restrict__ b, T *totals) {
  T sum = 0;
#pragma unroll 4
  for (size_t i = position(); i < n; i += size_t{gridDim.x} * block) sum += a[i] * b[i];
  store_total(sum, totals + blockIdx.x);
}

template <class T> __global__ void sum_kernel(unsigned n, const T *__restrict__ totals, T *total) {
  T sum = 0;
  for (unsigned i = threadIdx.x; i < n; i += block) sum += totals[i];
  store_total(sum, total);
}

__global__ void multiply_kernel(int n, const float *__restrict__ a, const float *__restrict__ b,
                                float *__restrict__ c) {
  __shared__ float rows[tile][tile], columns[tile][tile];
  int y = threadIdx.y, row = blockIdx.y * tile + y, x = threadIdx.x, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int first = 0; first < n; first += tile) {
    rows[y][x] = a[row * n + first + x];
    columns[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; k++) sum += rows[y][k] * columns[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void stencil_kernel(size_t n, const float *__restrict__ in, float *__restrict__ out) {
  size_t y = blockIdx.y, x = position(), i = y * n + x;
  if (y > 0 && y < n - 1 && x > 0 && x < n - 1)
    out[i] = 0.5F * in[i] + 0.125F * (in[i - n] + in[i - 1] + in[i + 1] + in[i + n]);
}

} // namespace

void wait() {
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream()));
}

void launch_raw() {
  static int *count;
  static CUfunction function;
  if (!count) {
    check(cudaMalloc(&count, launch_items * sizeof *count));
    check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(add_kernel)));
  }
  CUstream to = stream();
  size_t n = launch_items;
  void *args[] = {&count, &n};
  for (int i = 0; i < launch_count; i++)
    if (cuLaunchKernel(function, 1, 1, 1, launch_items, 1, 1, 0, to, args, nullptr))
      throw std::runtime_error("cuLaunchKernel failed");
  wait();
}

template <class T> void copy(size_t n, const T *a, T *c) {
  copy_kernel<<<blocks_for(n), block, 0, stream()>>>(n, a, c);
}

template <class T> void triad(size_t n, const T *a, const T *b, T scale, T *c) {
  triad_kernel<<<blocks_for(n), block, 0, stream()>>>(n, a, b, scale, c);
}

// As many blocks as the GPU holds at once.
template <class T> void dot(size_t n, const T *a, const T *b, T *scratch, T *sum) {
  static int units, each;
  if (!units) {
    check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, dot_kernel<T>, block, 0));
  }
  dot_kernel<<<units * each, block, 0, stream()>>>(n, a, b, scratch);
  sum_kernel<<<1, block, 0, stream()>>>(units * each, scratch, sum);
}

void multiply(int n, const float *a, const float *b, float *c) {
  multiply_kernel<<<dim3(n / tile, n / tile), dim3(tile, tile), 0, stream()>>>(n, a, b, c);
}

void stencil(size_t n, const float *in, float *out) {
  stencil_kernel<<<dim3(blocks_for(n), n), block, 0, stream()>>>(n, in, out);
}

template void copy(size_t, const float *, float *);
template void copy(size_t, const double *, double *);
template void triad(size_t, const float *, const float *, float, float *);
template void triad(size_t, const double *, const double *, double, double *);
template void dot(size_t, const float *, const float *, float *, float *);
template void dot(size_t, const double *, const double *, double *, double *);

} // namespace cuda_c
