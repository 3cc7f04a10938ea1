// Plain CUDA, which builds with no toolkit and runs on any device: openclc run histogram.cu
#include <cstdio>
#include <vector>

constexpr int BINS = 256;

__global__ void count(const unsigned char *bytes, int size, unsigned *totals)
{
    __shared__ unsigned own[BINS];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * BINS + threadIdx.x; i < size; i += gridDim.x * BINS)
        atomicAdd(&own[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&totals[threadIdx.x], own[threadIdx.x]);
}

int main()
{
    std::vector<unsigned char> bytes(1000003);
    std::vector<unsigned> expected(BINS), totals(BINS);
    for (size_t i = 0; i < bytes.size(); i++) expected[bytes[i] = i * i % 251]++;

    unsigned char *device_bytes;
    unsigned *device_totals;
    cudaMalloc(&device_bytes, bytes.size());
    cudaMalloc(&device_totals, BINS * sizeof(unsigned));
    cudaMemcpy(device_bytes, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
    cudaMemset(device_totals, 0, BINS * sizeof(unsigned));
    count<<<64, BINS>>>(device_bytes, bytes.size(), device_totals);
    cudaMemcpy(totals.data(), device_totals, BINS * sizeof(unsigned), cudaMemcpyDeviceToHost);
    cudaFree(device_bytes);
    cudaFree(device_totals);

    bool is_right = cudaGetLastError() == cudaSuccess && totals == expected;
    puts(is_right ? "Passed" : "Failed");
    return !is_right;
}
