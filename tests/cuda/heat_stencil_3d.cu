/* 3-D grids and blocks, a 3-D shared tile with halo, device queries and launch error returns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <cuda_runtime.h>

#define NX 21
#define NY 14
#define NZ 10
#define CELLS (NX * NY * NZ)
#define TSTEPS 6
#define BX 8
#define BY 4
#define BZ 4
#define IDX(i, j, k) (((k) * NY + (j)) * NX + (i))
#define INTERIOR(i, j, k) (i > 0 && i < NX - 1 && j > 0 && j < NY - 1 && k > 0 && k < NZ - 1)

#define CUDA_CHECK(call)                                   \
    do {                                                   \
        cudaError_t err_ = (call);                         \
        if (err_ != cudaSuccess) {                         \
            printf("line %d failed\nWRONG\n", __LINE__);   \
            exit(1);                                       \
        }                                                  \
    } while (0)

typedef double DATA_TYPE;

__global__ void heat_kernel(const DATA_TYPE *A, DATA_TYPE *B)
{
    __shared__ DATA_TYPE t[BZ + 2][BY + 2][BX + 2];
    int i = blockIdx.x * blockDim.x + threadIdx.x, x = threadIdx.x + 1;
    int j = blockIdx.y * blockDim.y + threadIdx.y, y = threadIdx.y + 1;
    int k = blockIdx.z * blockDim.z + threadIdx.z, z = threadIdx.z + 1;

    if (i >= NX || j >= NY || k >= NZ) return; /* exited threads do not hold up the barrier */
    t[z][y][x] = A[IDX(i, j, k)];
    if (INTERIOR(i, j, k)) {
        if (x == 1) t[z][y][0] = A[IDX(i - 1, j, k)];
        if (y == 1) t[z][0][x] = A[IDX(i, j - 1, k)];
        if (z == 1) t[0][y][x] = A[IDX(i, j, k - 1)];
        if (x == BX) t[z][y][x + 1] = A[IDX(i + 1, j, k)];
        if (y == BY) t[z][y + 1][x] = A[IDX(i, j + 1, k)];
        if (z == BZ) t[z + 1][y][x] = A[IDX(i, j, k + 1)];
    }
    __syncthreads();
    if (INTERIOR(i, j, k))
        B[IDX(i, j, k)] = 0.25 * t[z][y][x] + 0.125 * (t[z][y][x - 1] + t[z][y][x + 1] +
            t[z][y - 1][x] + t[z][y + 1][x] + t[z - 1][y][x] + t[z + 1][y][x]);
}

/* Power-of-two weights keep the arithmetic exact. */
static void heat_cpu(const DATA_TYPE *A, DATA_TYPE *B)
{
    for (int k = 1; k < NZ - 1; k++)
        for (int j = 1; j < NY - 1; j++)
            for (int c = IDX(1, j, k); c < IDX(NX - 1, j, k); c++)
                B[c] = A[c] / 4 + (A[c - 1] + A[c + 1] + A[c - NX] + A[c + NX] +
                                   A[c - NX * NY] + A[c + NX * NY]) / 8;
}

int main(int argc, char **argv)
{
    static DATA_TYPE h[2][CELLS], result[CELLS];
    DATA_TYPE *d[2], total = 0;
    int devices = 0;
    cudaDeviceProp prop;

    CUDA_CHECK(cudaGetDeviceCount(&devices));
    CUDA_CHECK(cudaSetDevice(0));
    CUDA_CHECK(cudaGetDeviceProperties(&prop, 0));
    int usable = devices > 0 && prop.warpSize == 32 && prop.maxThreadsPerBlock >= BX * BY * BZ &&
                 prop.sharedMemPerBlock >= 16384 && prop.multiProcessorCount > 0;

    for (int c = 0; c < CELLS; c++) h[0][c] = h[1][c] = c * c % 97;
    CUDA_CHECK(cudaMalloc((void **)&d[0], sizeof result));
    CUDA_CHECK(cudaMalloc((void **)&d[1], sizeof result));
    CUDA_CHECK(cudaMemcpy(d[0], h[0], sizeof result, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(d[1], d[0], sizeof result, cudaMemcpyDeviceToDevice));

    heat_kernel<<<1, 2048>>>(d[0], d[1]);
    int peeked = cudaPeekAtLastError() != cudaSuccess;
    int refused = cudaGetLastError() != cudaSuccess;
    int cleared = cudaGetLastError() == cudaSuccess;
    printf("usable %d; 2048 threads: peeked %d, refused %d, cleared %d\n",
           usable, peeked, refused, cleared);

    dim3 block(BX, BY, BZ), grid;
    grid.x = (NX + block.x - 1) / block.x;
    grid.y = (NY + block.y - 1) / block.y;
    grid.z = (NZ + block.z - 1) / block.z;
    for (int t = 0; t < TSTEPS; t++) {
        heat_kernel <<< grid, block >>> (d[t % 2], d[1 - t % 2]);
        CUDA_CHECK(cudaGetLastError());
        heat_cpu(h[t % 2], h[1 - t % 2]);
    }
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaMemcpy(result, d[TSTEPS % 2], sizeof result, cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaFree(d[0]));
    CUDA_CHECK(cudaFree(d[1]));

    for (int c = 0; c < CELLS; c++) total += result[c];
    printf("total heat %.3f, centre %.3f\n", total, result[IDX(10, 7, 5)]);
    int good = usable && peeked && refused && cleared &&
               memcmp(result, h[TSTEPS % 2], sizeof result) == 0;
    puts(good ? "ok" : "WRONG");
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
