// The product of square matrices of the given order, by shared tiles and register blocking.
// sizes: gpu 1000 4096, cpu 320 900
#include "../timing.h"

const int TILE = 64; // A block computes TILE x TILE outputs,
const int PATCH = 4; // and a thread PATCH x PATCH of them.
const int DEPTH = 16;
const int ACROSS = TILE / PATCH, THREADS = ACROSS * ACROSS;

__global__ void __launch_bounds__(THREADS)
    tiled_gemm(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c,
               int n)
{
    // A's tile is transposed so that a thread's operands are adjacent, and padded for the stores.
    __shared__ __align__(16) float a_tile[DEPTH][TILE + 4];
    __shared__ __align__(16) float b_tile[DEPTH][TILE];
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    const int y = threadIdx.x / ACROSS * PATCH, x = threadIdx.x % ACROSS * PATCH;
    float sum[PATCH][PATCH] = { };

    for (int base = 0; base < n; base += DEPTH) {
#pragma unroll
        for (int pass = 0; pass < TILE * DEPTH / THREADS; pass++) {
            int e = pass * THREADS + threadIdx.x;
            int row = top + e / DEPTH, ka = base + e % DEPTH;
            a_tile[e % DEPTH][e / DEPTH] = row < n && ka < n ? a[row * n + ka] : 0.0f;
            int kb = base + e / TILE, col = left + e % TILE;
            b_tile[e / TILE][e % TILE] = kb < n && col < n ? b[kb * n + col] : 0.0f;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            float4 a4 = *(const float4 *)&a_tile[k][y], b4 = *(const float4 *)&b_tile[k][x];
            float from_a[PATCH] = { a4.x, a4.y, a4.z, a4.w };
            float from_b[PATCH] = { b4.x, b4.y, b4.z, b4.w };
#pragma unroll
            for (int i = 0; i < PATCH; i++)
#pragma unroll
                for (int j = 0; j < PATCH; j++) sum[i][j] += from_a[i] * from_b[j];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < PATCH; i++) {
#pragma unroll
        for (int j = 0; j < PATCH; j++) {
            int row = top + y + i, col = left + x + j;
            if (row < n && col < n) c[row * n + col] = sum[i][j];
        }
    }
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    Array<float> a(n * n), b(n * n), c(n * n);
    Random random(16);
    random.fill(a.host, -1, 1);
    random.fill(b.host, -1, 1);
    a.upload();
    b.upload();

    dim3 grid(blocks_for(n, TILE), blocks_for(n, TILE));
    measure([&] { c.clear(); },
            [&] { tiled_gemm<<<grid, THREADS>>>(a.device, b.device, c.device, n); });

    c.download();
    for (size_t at : sample(n * n)) {
        int row = at / n, col = at % n;
        double sum = 0;
        for (int k = 0; k < n; k++) sum += (double)a[row * n + k] * b[k * n + col];
        expect("c", at, c[at], sum, 1e-6 * n);
    }
    return report(c);
}
