// Kernels in a .cuh header, namespaces, functors and deduced kernel template arguments.
#include <iostream>
#include <numeric>
#include <vector>

#include "parts/scan_kernels.cuh"

template <typename T>
struct Plus {
  __host__ __device__ static T identity() { return T(0); }
  __host__ __device__ T operator()(const T& a, const T& b) const { return a + b; }
};

// Not commutative, so swapped operands show up in the result.
struct LastNonZero {
  __host__ __device__ static int identity() { return 0; }
  __host__ __device__ int operator()(int a, int b) const { return b != 0 ? b : a; }
};

template <typename T, typename Op>
bool check(const char* name, const std::vector<T>& in, Op op) {
  const int n = static_cast<int>(in.size());
  const int blocks = (n + scan::kBlock - 1) / scan::kBlock;
  T *data = nullptr, *totals = nullptr;
  cudaMalloc(&data, n * sizeof(T));
  cudaMalloc(&totals, blocks * sizeof(T));
  cudaMemcpy(data, in.data(), n * sizeof(T), cudaMemcpyDefault);

  scan::scanBlocks<<<blocks, scan::kBlock>>>(data, totals, n, op);
  scan::scanBlocks<<<1, scan::kBlock>>>(totals, static_cast<T*>(nullptr), blocks, op);
  scan::addOffsets<Op><<<blocks - 1, scan::kBlock>>>(data, totals, n);

  std::vector<T> got(n), want(n);
  cudaMemcpy(got.data(), data, n * sizeof(T), cudaMemcpyDefault);
  cudaFree(data);
  cudaFree(totals);
  std::partial_sum(in.begin(), in.end(), want.begin(), op);
  std::cout << name << ": middle " << static_cast<long long>(got[n / 2]) << ", last "
            << static_cast<long long>(got.back()) << '\n';
  return got == want;
}

int main() {
  const int n = 5000;
  std::vector<int> counts(n), marks(n);
  std::vector<double> quarters(n);
  for (int i = 0; i < n; ++i) {
    counts[i] = i * i % 23 - 7;
    marks[i] = (i % 331 == 5 || i % 479 == 40) ? i : 0;
    quarters[i] = 0.25 * (i % 19);  // sums of quarters are exact in any order
  }
  bool good = check("int sum", counts, Plus<int>());
  good = check("double sum", quarters, Plus<double>{}) && good;
  good = check("fill forward", marks, LastNonZero()) && good;
  std::cout << (good ? "ok" : "WRONG") << '\n';
  return good ? 0 : 1;
}
