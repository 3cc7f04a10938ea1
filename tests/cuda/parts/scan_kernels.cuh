// Inclusive scan kernels over any associative functor, built on __shfl_up_sync.
#pragma once

namespace scan {

constexpr int kBlock = 128;
constexpr unsigned kFullMask = 0xffffffffu;

template <typename T, typename Op>
__device__ __forceinline__ T warpScan(T v, Op op) {
  const int lane = threadIdx.x % warpSize;
#pragma unroll
  for (int d = 1; d < 32; d *= 2) {
    T below = __shfl_up_sync(kFullMask, v, d);
    if (lane >= d) v = op(below, v);
  }
  return v;
}

template <typename T, typename Op>
__device__ T blockScan(T v, Op op) {
  __shared__ T totals[32];
  const int tid = threadIdx.x, warp = tid >> 5;
  v = warpScan(v, op);
  if ((tid & 31) == 31) totals[warp] = v;
  __syncthreads();
  if (tid < 32) totals[tid] = warpScan(tid < kBlock / 32 ? totals[tid] : Op::identity(), op);
  __syncthreads();
  return warp > 0 ? op(totals[warp - 1], v) : v;
}

template <typename T, typename Op>
__global__ void scanBlocks(T* data, T* blockTotals, int n, Op op) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  const T v = blockScan(i < n ? data[i] : Op::identity(), op);
  if (i < n) data[i] = v;
  if (blockTotals != nullptr && threadIdx.x == kBlock - 1) blockTotals[blockIdx.x] = v;
}

template <typename Op, typename T>
__global__ void addOffsets(T* data, const T* blockTotals, int n) {
  const int i = (blockIdx.x + 1) * kBlock + threadIdx.x;
  if (i < n) data[i] = Op()(blockTotals[blockIdx.x], data[i]);
}

}  // namespace scan
