// Shared and global integer atomics of every kind on uchar4 pixels; a __device__ struct.
#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>
#include <string.h>

#define PIXELS 9001
#define BINS 64

typedef unsigned long long u64;

typedef struct {
    u64 energy, brightest;
    int minTint, maxTint, budget;
    unsigned anyBits, allBits, parity, up, down;
} Stats;

#define STATS_INIT {0, 0, 1000, -1000, 50000, 0, ~0u, 0, 0, 0}
__device__ Stats stats = STATS_INIT;

__host__ __device__ inline int luma(uchar4 p) { return (77 * p.x + 150 * p.y + 29 * p.z) >> 8; }
__host__ __device__ inline unsigned pack(uchar4 p) { return p.x | p.y << 8 | p.z << 16; }

__global__ void histogram(const uchar4 *img, int n, unsigned *hist)
{
    __shared__ unsigned local[BINS];
    __shared__ int lo, hi;
    __shared__ u64 energy;
    if (threadIdx.x < BINS) local[threadIdx.x] = 0;
    if (threadIdx.x == 0) { lo = 1000; hi = -1000; energy = 0; }
    __syncthreads();

    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        uchar4 p = img[i];
        atomicAdd(&local[luma(p) / 4], 1);
        atomicMin(&lo, p.x - p.z);
        atomicMax(&hi, p.x - p.z);
        atomicAdd(&energy, (u64)pack(p) * p.w);
        if (p.w < 32) {
            atomicSub(&stats.budget, p.w);
            atomicOr(&stats.anyBits, pack(p));
            atomicAnd(&stats.allBits, pack(p));
            atomicXor(&stats.parity, pack(p));
            atomicInc(&stats.up, 99);
            atomicDec(&stats.down, 99);
            atomicMax(&stats.brightest, (u64)luma(p) << 32 | i);
        }
    }
    __syncthreads();

    if (threadIdx.x < BINS) atomicAdd(hist + threadIdx.x, local[threadIdx.x]);
    if (threadIdx.x == 0) {
        atomicMin(&stats.minTint, lo);
        atomicMax(&stats.maxTint, hi);
        atomicAdd(&stats.energy, energy);
    }
}

int main()
{
    static uchar4 img[PIXELS];
    unsigned hist[BINS], want[BINS] = {0}, seed = 7, *d_hist;
    Stats s, r = STATS_INIT;
    uchar4 *d_img;

    for (int i = 0; i < PIXELS; i++) {
        seed = seed * 1664525u + 1013904223u;
        uchar4 p = make_uchar4(seed >> 24, (seed >> 16) | 4, (seed >> 8) & 0xfd, i * 29);
        img[i] = p;
        want[luma(p) / 4]++;
        if (p.x - p.z < r.minTint) r.minTint = p.x - p.z;
        if (p.x - p.z > r.maxTint) r.maxTint = p.x - p.z;
        r.energy += (u64)pack(p) * p.w;
        if (p.w >= 32) continue;
        r.budget -= p.w;
        r.anyBits |= pack(p);
        r.allBits &= pack(p);
        r.parity ^= pack(p);
        r.up = (r.up + 1) % 100;
        r.down = (r.down + 99) % 100;
        u64 key = (u64)luma(p) << 32 | i;
        if (key > r.brightest) r.brightest = key;
    }

    cudaMalloc((void **)&d_img, sizeof img);
    cudaMalloc((void **)&d_hist, sizeof hist);
    cudaMemcpy(d_img, img, sizeof img, cudaMemcpyHostToDevice);
    cudaMemset(d_hist, 0, sizeof hist);
    histogram<<<10, 96>>>(d_img, PIXELS, d_hist);
    cudaMemcpy(hist, d_hist, sizeof hist, cudaMemcpyDeviceToHost);
    cudaMemcpyFromSymbol(&s, stats, sizeof s);
    cudaFree(d_img);
    cudaFree(d_hist);

    printf("bins %u %u %u, tint %d..%d\n", hist[8], hist[32], hist[56], s.minTint, s.maxTint);
    printf("energy %llu, brightest %llx, budget %d\n", s.energy, s.brightest, s.budget);
    printf("or %x and %x xor %x, inc %u dec %u\n", s.anyBits, s.allBits, s.parity, s.up, s.down);
    /* Stats has no padding, so its bytes can be compared. */
    int bad = memcmp(hist, want, sizeof hist) || memcmp(&s, &r, sizeof s);
    printf("%s\n", bad ? "WRONG" : "ok");
    return bad;
}
