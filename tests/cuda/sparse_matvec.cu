// A struct of pointers passed by value; shuffles with widths and in warp-varying loops.
#include <cuda_runtime.h>

#include <iomanip>
#include <iostream>
#include <vector>

struct Csr {
  int rows;
  const int* offsets;
  const int* columns;
  const double* values;
  __device__ int2 range(int r) const { return make_int2(offsets[r], offsets[r + 1]); }
};

// LANES threads share a row. Rows past the end still shuffle, so the full mask is valid.
template <int LANES>
__global__ void spmvVector(const Csr A, const double* __restrict__ x, double* __restrict__ y) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / LANES, lane = threadIdx.x % LANES;
  const int2 span = row < A.rows ? A.range(row) : make_int2(0, 0);
  double sum = 0.0;
  for (int k = span.x + lane; k < span.y; k += LANES) sum += A.values[k] * __ldg(&x[A.columns[k]]);
  for (int d = LANES / 2; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d, LANES);
  if (lane == 0 && row < A.rows) y[row] = sum;
}

// One warp per row; the number of shuffles depends on the row's length.
__global__ void spmvChunks(Csr A, const double* x, double* y) {
  const int lane = threadIdx.x;
  for (int row = blockIdx.x * blockDim.y + threadIdx.y; row < A.rows;
       row += gridDim.x * blockDim.y) {
    const int2 span = A.range(row);
    double sum = 0.0;
    for (int k = span.x + lane; __any_sync(0xffffffff, k < span.y); k += 32) {
      double v = k < span.y ? A.values[k] * x[A.columns[k]] : 0.0;
      for (int d = 1; d < 8; d <<= 1) {
        const double below = __shfl_up_sync(0xffffffff, v, d, 8);
        if (lane % 8 >= d) v += below;
      }
      v = __shfl_sync(0xffffffff, v, 7, 8);
      v += __shfl_xor_sync(0xffffffff, v, 8, 16);
      sum += v + __shfl_sync(0xffffffff, v, lane ^ 16);
    }
    if (lane == row % 32) y[row] = sum;
  }
}

template <typename T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& host) : size_(host.size()) {
    cudaMalloc(&data_, size_ * sizeof(T));
    cudaMemcpy(data_, host.data(), size_ * sizeof(T), cudaMemcpyHostToDevice);
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }
  T* get() const { return data_; }
  std::vector<T> download() const {
    std::vector<T> host(size_);
    cudaMemcpy(host.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost);
    return host;
  }

 private:
  T* data_ = nullptr;
  size_t size_;
};

int main() {
  const int n = 203;
  std::vector<int> offsets{0}, columns;
  std::vector<double> values, x(n), want(n);
  for (int i = 0; i < n; ++i) x[i] = 0.5 * (i % 9) - 1;  // halves keep the sums exact
  for (int r = 0; r < n; ++r) {
    for (int k = 0; k < r * 13 % 101; ++k) {
      columns.push_back((r + 2 * k) % n);
      values.push_back((r + k) % 7 - 2);
      want[r] += values.back() * x[columns.back()];
    }
    offsets.push_back(int(columns.size()));
  }
  DeviceArray<int> dOffsets(offsets), dColumns(columns);
  DeviceArray<double> dValues(values), dX(x);
  const Csr A = {n, dOffsets.get(), dColumns.get(), dValues.get()};

  bool good = true;
  for (int variant = 0; variant < 3; ++variant) {
    DeviceArray<double> dY(std::vector<double>(n, -1.0));
    if (variant == 0) spmvVector<4><<<(n * 4 + 63) / 64, 64>>>(A, dX.get(), dY.get());
    if (variant == 1) spmvVector<16><<<(n * 16 + 127) / 128, 128>>>(A, dX.get(), dY.get());
    if (variant == 2) spmvChunks<<<5, dim3(32, 4)>>>(A, dX.get(), dY.get());
    const std::vector<double> y = dY.download();
    double norm = 0;
    for (double v : y) norm += v * v;
    std::cout << "variant " << variant << ": squared norm " << std::fixed << std::setprecision(2)
              << norm << "\n";
    good = good && y == want;
  }
  std::cout << (good ? "ok\n" : "WRONG\n");
  return good ? 0 : 1;
}
