// Vote-driven loops, partial warp masks, __syncwarp, 64-bit intrinsics and device printf.
#include <stdio.h>
#include <stdlib.h>

#define COUNT 3000
#define THREADS 128
#define WARPS (THREADS / 32)

__device__ unsigned nextChunk;
__device__ unsigned long long record = 0;  // steps in the high half, start in the low half
__device__ int widest = 1, longRuns;

__global__ void collatz(unsigned short *steps, unsigned count)
{
    __shared__ int bits[WARPS][32];
    const unsigned lane = threadIdx.x & 31, warp = threadIdx.x >> 5;

    // Warps draw chunks from a queue, so each loops a different number of times.
    for (;;) {
        unsigned base = 0;
        if (lane == 0) base = atomicAdd(&nextChunk, 32u);
        base = __shfl_sync(0xffffffff, base, 0);
        if (base >= count) break;

        const unsigned i = base + lane, mask = __ballot_sync(0xffffffff, i < count);
        bits[warp][lane] = 0;
        if (i < count) {
            long long v = i + 1;
            int n = 0;
            while (!__all_sync(mask, v == 1)) {
                if (v == 1) continue;
                if (v & 1) v = 3 * v + 1, n++;
                bits[warp][lane] = max(bits[warp][lane], 64 - __clzll(v));
                const int zeros = __ffsll(v) - 1;
                v >>= zeros;
                n += zeros;
            }
            steps[i] = (unsigned short)n;
            atomicMax(&record, (unsigned long long)n << 32 | (i + 1));
            const unsigned slow = __ballot_sync(mask, n > 100);
            if (slow && lane == __ffs(slow) - 1) atomicAdd(&longRuns, __popc(slow));
        }
        __syncwarp();
        if (lane == 31) {
            int most = 0, l = 0;
            do most = max(most, bits[warp][l]); while (++l < 32);
            atomicMax(&widest, most);
        }
        __syncwarp();
    }
}

__global__ void announce()
{
    printf("longest: %u takes %d steps\n", (unsigned)record, int(record >> 32));
    printf("widest value: %d bits; over 100 steps: %5d\n", widest, longRuns);
}

int main()
{
    unsigned short *steps = (unsigned short *)calloc(COUNT, sizeof *steps), *d_steps;
    unsigned long long gotRecord, wantRecord = 0;
    int gotWidest, gotLong, wantWidest = 1, wantLong = 0, total = 0, bad = 0;

    cudaMalloc((void **)&d_steps, COUNT * sizeof *steps);
    collatz<<<3, THREADS>>>(d_steps, COUNT);
    printf("starts 1 to %d\n", COUNT);
    fflush(stdout);
    announce<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) { bad = 1; goto done; }
    cudaMemcpy(steps, d_steps, COUNT * sizeof *steps, cudaMemcpyDeviceToHost);
    cudaMemcpyFromSymbol(&gotRecord, record, sizeof gotRecord);
    cudaMemcpyFromSymbol(&gotWidest, widest, sizeof(int));
    cudaMemcpyFromSymbol(&gotLong, longRuns, sizeof(int));

    for (unsigned start = 1; start <= COUNT; start++) {
        unsigned long long n = 0;
        for (long long v = start; v != 1; v = v % 2 ? 3 * v + 1 : v / 2, n++)
            while (v >> wantWidest) wantWidest++;
        if ((n << 32 | start) > wantRecord) wantRecord = n << 32 | start;
        wantLong += n > 100;
        bad |= steps[start - 1] != n;
        total += steps[start - 1];
    }
    bad |= gotRecord != wantRecord || gotWidest != wantWidest || gotLong != wantLong;
    printf("total steps %d\n", total);
done:
    cudaFree(d_steps);
    free(steps);
    puts(bad ? "WRONG" : "ok");
    return bad;
}
