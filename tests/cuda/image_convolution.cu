// Pitched images, 2-D copies, and one helper given global, shared, constant and private pointers.
#include <stdio.h>
#include <stdlib.h>
#include "cuda_runtime.h"
#include "device_launch_parameters.h"

#define W 75
#define H 41
#define R 2
#define TAPS (2 * R + 1)
#define TILE_W 16
#define TILE_H 8

__constant__ float c_rowTaps[TAPS] = {1, 4, 6, 4, 1};
__constant__ float c_colTaps[TAPS];

__host__ __device__ int clampTo(int v, int size) { return v < 0 ? 0 : v >= size ? size - 1 : v; }

__device__ float dotTaps(const float *a, const float *b, int strideA = 1)
{
    float sum = 0.f;
    for (const float *end = b + TAPS; b != end; a += strideA) sum += *a * *b++;
    return sum;
}

__device__ float *rowOf(float *image, size_t pitch, int y)
{
    return (float *)((char *)image + y * pitch);
}

__global__ void convolveRows(float *dst, float *src, size_t pitch)
{
    int x = blockIdx.x * TILE_W + threadIdx.x, y = blockIdx.y * TILE_H + threadIdx.y;
    if (x >= W || y >= H) return;
    float border[TAPS];
    const float *row = rowOf(src, pitch, y), *window = border;
    if (x >= R && x < W - R)
        window = row + x - R;  // the address space of window is known only at run time
    else
        for (int t = 0; t < TAPS; t++) border[t] = row[clampTo(x + t - R, W)];
    rowOf(dst, pitch, y)[x] = dotTaps(c_rowTaps, window);
}

__global__ void convolveColumns(float *dst, float *src, size_t pitch)
{
    __shared__ float tile[TILE_H + 2 * R][TILE_W];
    int x = blockIdx.x * TILE_W + threadIdx.x, top = blockIdx.y * TILE_H;
    for (int r = threadIdx.y; r < TILE_H + 2 * R; r += TILE_H)
        tile[r][threadIdx.x] = rowOf(src, pitch, clampTo(top + r - R, H))[clampTo(x, W)];
    __syncthreads();
    int y = top + threadIdx.y;
    const float *column = &tile[0][0] + threadIdx.y * TILE_W + threadIdx.x;
    if (x < W && y < H) rowOf(dst, pitch, y)[x] = dotTaps(column, c_colTaps, TILE_W);
}

int main()
{
    static float in[H][W], out[H][W];
    const float colTaps[TAPS] = {-1, -2, 0, 3, 1};
    float rowTaps[TAPS], *d_image, *d_temp;
    size_t pitch, tempPitch;

    for (int y = 0; y < H; y++)
        for (int x = 0; x < W; x++) in[y][x] = (float)((x * x + 3 * x * y + y) % 256);
    cudaMallocPitch((void **)&d_image, &pitch, W * sizeof(float), H);
    cudaMallocPitch((void **)&d_temp, &tempPitch, W * sizeof(float), H);
    cudaMemset2D(d_temp, tempPitch, 0, W * sizeof(float), H);
    cudaMemcpy2D(d_image, pitch, in, sizeof in[0], sizeof in[0], H, cudaMemcpyHostToDevice);
    // Two copies, so the second uses a byte offset into the symbol.
    cudaMemcpyToSymbol(c_colTaps, colTaps, 2 * sizeof(float));
    cudaMemcpyToSymbol(c_colTaps, colTaps + 2, 3 * sizeof(float), 2 * sizeof(float),
                       cudaMemcpyHostToDevice);
    cudaMemcpyFromSymbol(rowTaps, c_rowTaps, sizeof rowTaps);

    dim3 threads(TILE_W, TILE_H), blocks((W - 1) / TILE_W + 1, (H - 1) / TILE_H + 1);
    convolveRows<<<blocks, threads>>>(d_temp, d_image, pitch);
    convolveColumns<<<blocks, threads>>>(d_image, d_temp, pitch);
    cudaMemcpy2D(out, sizeof out[0], d_image, pitch, sizeof out[0], H, cudaMemcpyDeviceToHost);
    cudaFree(d_image);
    cudaFree(d_temp);

    int errors = pitch != tempPitch || rowTaps[2] != 6;
    long checksum = 0;
    for (int y = 0; y < H; y++)
        for (int x = 0; x < W; x++) {
            float want = 0;
            for (int j = 0; j < TAPS; j++)
                for (int i = 0; i < TAPS; i++)
                    want += colTaps[j] * rowTaps[i] *
                            in[clampTo(y + j - R, H)][clampTo(x + i - R, W)];
            errors += want != out[y][x];
            checksum += (long)out[y][x] * (x + y);
        }
    printf("corners %.0f %.0f\nchecksum %ld\n", out[0][0], out[H - 1][W - 1], checksum);
    printf(errors ? "WRONG\n" : "ok\n");
    return errors != 0;
}
