// Float shuffles and votes under `if (tid < 32)`, __ffs, and an early return before a barrier.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#define FULL_MASK 0xffffffffu

struct MaxOp { __device__ float operator()(float a, float b) const { return fmaxf(a, b); } };
struct SumOp { __device__ float operator()(float a, float b) const { return a + b; } };

template <class Op, int kWidth = 32>
__inline__ __device__ float warp_all_reduce(float v) {
  Op op;
#pragma unroll
  for (int m = kWidth / 2; m >= 1; m /= 2) v = op(v, __shfl_xor_sync(FULL_MASK, v, m, kWidth));
  return v;
}

template <class Op>
__device__ float block_all_reduce(float v, float neutral, int warps) {
  static __shared__ float partial[8], result;
  const int tid = threadIdx.x;
  v = warp_all_reduce<Op>(v);
  if (tid % 32 == 0) partial[tid / 32] = v;
  __syncthreads();
  if (tid < 32) {
    v = warp_all_reduce<Op, 8>(tid < warps ? partial[tid] : neutral);
    if (tid == 0) result = v;
  }
  __syncthreads();
  return result;
}

template <bool kLog>
__global__ void softmax(const float* x, float* y, int* argmax, const int* lengths, int stride) {
  const int tid = threadIdx.x, n = lengths[blockIdx.x], warps = (n + 31) / 32;
  if (tid / 32 >= warps) return;  // warps that have exited do not hold up a barrier
  x += blockIdx.x * stride;
  y += blockIdx.x * stride;
  const float v = tid < n ? x[tid] : -INFINITY;
  const float top = block_all_reduce<MaxOp>(v, -INFINITY, warps);
  const float e = tid < n ? __expf(v - top) : 0.f;
  const float sum = block_all_reduce<SumOp>(e, 0.f, warps);
  if (tid < n) y[tid] = kLog ? v - top - logf(sum) : __fdividef(e, sum);

  if (tid < 32) {
    for (int base = 0; base < n; base += 32) {
      const bool is_top = base + tid < n && x[base + tid] == top;
      if (__all_sync(FULL_MASK, !is_top)) continue;
      const int first = __ffs(__ballot_sync(FULL_MASK, is_top)) - 1;
      if (tid == first) argmax[blockIdx.x] = base + tid;
      break;
    }
  }
}

int main() {
  constexpr int rows = 24, stride = 256;
  float *x, *y;
  int *argmax, *lengths;
  cudaMallocManaged(&x, rows * stride * sizeof(float));
  cudaMallocManaged(&y, rows * stride * sizeof(float));
  cudaMallocManaged(&argmax, rows * sizeof(int));
  cudaMallocManaged(&lengths, rows * sizeof(int), cudaMemAttachGlobal);
  for (int r = 0; r < rows; ++r) lengths[r] = 1 + r * 85 % stride;
  for (int i = 0; i < rows * stride; ++i) x[i] = (i * 73 % 191) / 32.f + 90;  // overflows raw exp

  int bad = 0;
  for (bool use_log : {false, true}) {
    std::fill(argmax, argmax + rows, -1);
    if (use_log)
      softmax<true><<<rows, stride>>>(x, y, argmax, lengths, stride);
    else
      softmax<false><<<rows, stride>>>(x, y, argmax, lengths, stride);
    bad += cudaDeviceSynchronize() != cudaSuccess;

    int positions = 0;
    double peaks = 0;
    for (int r = 0; r < rows; ++r) {
      const std::vector<double> row(x + r * stride, x + r * stride + lengths[r]);
      const auto top = std::max_element(row.begin(), row.end());
      double sum = 0;
      for (double v : row) sum += std::exp(v - *top);
      for (int c = 0; c < lengths[r]; ++c) {
        const double got = y[r * stride + c], want = std::exp(row[c] - *top) / sum;
        bad += !(std::fabs((use_log ? std::exp(got) : got) / want - 1) < 1e-4);
      }
      bad += argmax[r] != top - row.begin();
      positions += argmax[r];
      peaks += y[r * stride + (top - row.begin())];
    }
    printf("log %d: argmax sum %d, peak sum %.1f\n", use_log, positions, peaks);
  }
  cudaFree(x), cudaFree(y), cudaFree(argmax), cudaFree(lengths);
  printf("%s\n", bad == 0 ? "ok" : "WRONG");
  return bad != 0;
}
