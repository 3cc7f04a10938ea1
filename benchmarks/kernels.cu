// Prints the median device time of each kernel in milliseconds. kernels.cl is its twin.

__global__ void add(const float *a, const float *b, float *c)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    c[i] = a[i] + b[i];
}

__global__ void matmul(const float *a, const float *b, float *c, int n)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    c[row * n + column] = 0;
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}

#define ALLOCATE(pointer, size) cudaMalloc(&pointer, size)
#define UPLOAD(to, from, size) cudaMemcpy(to, from, size, cudaMemcpyHostToDevice)
#define DOWNLOAD(to, from, size) cudaMemcpy(to, from, size, cudaMemcpyDeviceToHost)
#define API(name) cuda##name
typedef cudaEvent_t Event;

#include "kernels_host.h"
