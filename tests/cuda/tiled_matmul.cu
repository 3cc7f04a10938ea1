// Kernel templates launched explicitly and from a host template, with 2-D shared tiles.
#include <cuda_runtime.h>
#include <algorithm>
#include <iostream>
#include <vector>

constexpr int M = 45, K = 70, N = 37;  // not multiples of a tile, so edges are padded

__host__ __device__ constexpr int ceilDiv(int a, int b) { return (a + b - 1) / b; }

template <typename T, int TILE>
__global__ void __launch_bounds__(TILE * TILE)
matmul(const T* __restrict__ A, const T* __restrict__ B, T* __restrict__ C, int m, int k, int n) {
    __shared__ T As[TILE][TILE];
    __shared__ T Bs[TILE][TILE + 1];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    T acc = T(0);
    for (int t = 0; t < ceilDiv(k, TILE); ++t) {
        As[ty][tx] = (row < m && t * TILE + tx < k) ? A[row * k + t * TILE + tx] : T(0);
        Bs[ty][tx] = (col < n && t * TILE + ty < k) ? B[(t * TILE + ty) * n + col] : T(0);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE; ++i) acc += As[ty][i] * Bs[i][tx];
        __syncthreads();
    }
    if (row < m && col < n) C[row * n + col] = acc;
}

template <typename T>
struct Problem {
    std::vector<T> a, b, c;
    T *dA, *dB, *dC;

    Problem() : a(M * K), b(K * N), c(M * N) {
        // Small whole numbers keep every product and sum exact.
        for (int i = 0; i < M * K; ++i) a[i] = static_cast<T>(i * 7 % 11 - 4);
        for (int i = 0; i < K * N; ++i) b[i] = static_cast<T>(i * 5 % 13 - 5);
        cudaMalloc(&dA, a.size() * sizeof(T));
        cudaMalloc(&dB, b.size() * sizeof(T));
        cudaMalloc(&dC, c.size() * sizeof(T));
        cudaMemcpy(dA, a.data(), a.size() * sizeof(T), cudaMemcpyHostToDevice);
        cudaMemcpy(dB, b.data(), b.size() * sizeof(T), cudaMemcpyHostToDevice);
    }
    ~Problem() { cudaFree(dA); cudaFree(dB); cudaFree(dC); }

    bool verify(const char* name) {
        cudaMemcpy(c.data(), dC, c.size() * sizeof(T), cudaMemcpyDeviceToHost);
        std::vector<T> ref(M * N);
        long sum = 0;
        for (int i = 0; i < M * N; ++i) {
            for (int k = 0; k < K; ++k) ref[i] += a[i / N * K + k] * b[k * N + i % N];
            sum += long(c[i]) * (i % 17 + 1);
        }
        std::cout << name << ": checksum " << sum << ", largest "
                  << long(*std::max_element(c.begin(), c.end())) << std::endl;
        return c == ref;
    }
};

template <typename T, int TILE>
bool run(const char* name) {
    Problem<T> p;
    matmul<T, TILE><<<dim3(ceilDiv(N, TILE), ceilDiv(M, TILE)), dim3(TILE, TILE)>>>(
        p.dA, p.dB, p.dC, M, K, N);
    return p.verify(name);
}

int main() {
    Problem<float> p;
    dim3 g(ceilDiv(N, 16), ceilDiv(M, 16)), b(16, 16);
    matmul<float, 16><<<g, b>>>(p.dA, p.dB, p.dC, M, K, N);
    bool good = p.verify("float/16");
    good &= run<double, 8>("double/8");
    good &= run<int, 32>("int/32");
    std::cout << (good ? "ok" : "WRONG") << std::endl;
    return good ? 0 : 1;
}
