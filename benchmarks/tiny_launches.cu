// Milliseconds for the first launch, and for 10,000 more, each until it is done.
#include <chrono>
#include <cstdio>

__global__ void step(float *x, const float *y, int i) { x[threadIdx.x] += sinf(y[threadIdx.x] * i); }

static double milliseconds(float *x, int launches)
{
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) step<<<1, 32>>>(x, x + 32, i);
    cudaDeviceSynchronize();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

int main()
{
    float *x;
    cudaMalloc(&x, 64 * sizeof *x);
    cudaMemset(x, 0, 64 * sizeof *x);
    cudaDeviceSynchronize();
    printf("first %f\n", milliseconds(x, 1));
    printf("10000 %f\n", milliseconds(x, 10000));
    return cudaGetLastError();
}
