// The volatile warp reduction and a last-block reduction with __threadfence; no CUDA header.
#include <stdio.h>
#include <stdlib.h>

#define N 20011
#define BLOCKS 12

__device__ unsigned int blocksDone = 0;
__device__ int grandTotal;

__device__ void warpReduce(volatile int *s, unsigned int tid)
{
    s[tid] += s[tid + 32];
    s[tid] += s[tid + 16];
    s[tid] += s[tid + 8];
    s[tid] += s[tid + 4];
    s[tid] += s[tid + 2];
    s[tid] += s[tid + 1];
}

template <unsigned int blockSize>
__global__ void reduceUnrolled(const int *in, int *out, unsigned int n)
{
    extern __shared__ int sdata[];
    unsigned int tid = threadIdx.x;
    int sum = 0;
    for (unsigned int i = blockIdx.x * blockSize + tid; i < n; i += blockSize * gridDim.x)
        sum += in[i];
    sdata[tid] = sum;
    __syncthreads();
    if (blockSize >= 256) { if (tid < 128) sdata[tid] += sdata[tid + 128]; __syncthreads(); }
    if (blockSize >= 128) { if (tid < 64) sdata[tid] += sdata[tid + 64]; __syncthreads(); }
    if (tid < 32) warpReduce(sdata, tid);
    if (tid == 0) out[blockIdx.x] = sdata[0];
}

__device__ int blockSum(int v)
{
    extern __shared__ int sdata[];
    sdata[threadIdx.x] = v;
    __syncthreads();
    for (unsigned int s = blockDim.x / 2; s > 0; s >>= 1) {
        if (threadIdx.x < s) sdata[threadIdx.x] += sdata[threadIdx.x + s];
        __syncthreads();
    }
    v = sdata[0];
    __syncthreads(); /* the next call overwrites sdata */
    return v;
}

__global__ void reduceOnePass(const int *in, volatile int *partial, int n)
{
    __shared__ bool isLast;
    int sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        sum += in[i];
    sum = blockSum(sum);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        /* The counter wraps to 0, ready for the next launch. */
        isLast = atomicInc(&blocksDone, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (isLast) {
        sum = blockSum(threadIdx.x < gridDim.x ? partial[threadIdx.x] : 0);
        if (threadIdx.x == 0) grandTotal = sum;
    }
}

int main(void)
{
    int *h = (int *)malloc(N * sizeof(int)), *d_in, *d_out, part[BLOCKS], bad = 0, expect = 0;
    for (int i = 0; i < N; i++) expect += h[i] = i * 37 % 201 - 90;
    cudaMalloc((void **)&d_in, N * sizeof(int));
    cudaMalloc((void **)&d_out, sizeof part);
    cudaMemcpy(d_in, h, N * sizeof(int), cudaMemcpyHostToDevice);

    for (int threads = 64; threads <= 256; threads *= 2) {
        size_t smem = threads * sizeof(int);
        int total = 0;
        switch (threads) {
        case 64: reduceUnrolled<64><<<BLOCKS, 64, smem>>>(d_in, d_out, N); break;
        case 128: reduceUnrolled<128><<<BLOCKS, 128, smem>>>(d_in, d_out, N); break;
        default: reduceUnrolled<256><<<BLOCKS, 256, smem>>>(d_in, d_out, N); break;
        }
        cudaMemcpy(part, d_out, sizeof part, cudaMemcpyDeviceToHost);
        for (int b = 0; b < BLOCKS; b++) total += part[b];
        printf("%3d threads: unrolled %d", threads, total);
        bad += total != expect;

        total = -1;
        cudaMemcpyToSymbol(grandTotal, &total, sizeof(int));
        reduceOnePass<<<BLOCKS, threads, smem>>>(d_in, d_out, N);
        cudaMemcpyFromSymbol(&total, grandTotal, sizeof(int));
        printf(", one pass %d\n", total);
        bad += total != expect;
    }
    cudaFree(d_in);
    cudaFree(d_out);
    free(h);
    puts(bad ? "WRONG" : "ok");
    return bad != 0;
}
