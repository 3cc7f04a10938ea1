// A generator class kept in device memory, __umulhi, goto, 64-bit atomics and device printf.
#include <stdint.h>
#include <stdio.h>

const int BLOCKS = 8, THREADS = 96, DARTS = 100;

__device__ unsigned long long totals[2];  // hits and redraws; zero without an initialiser

class Generator {
    uint64_t state;

public:
    __host__ __device__ explicit Generator(uint32_t stream)
        : state((stream + 1ull) * 0xd1342543de82ef95ull) {}
    __host__ __device__ uint32_t next();

    __host__ __device__ uint32_t below(uint32_t bound) {
#if defined(__CUDA_ARCH__)
        return __umulhi(next(), bound);
#else
        return uint32_t(uint64_t(next()) * bound >> 32);
#endif
    }
};

__host__ __device__ uint32_t Generator::next() {
    state = state * 6364136223846793005ull + 12345;
    return uint32_t(state >> 32) ^ uint32_t(state >> 47);
}

// Integer coordinates, so no dart depends on rounding.
__host__ __device__ bool throwDart(Generator &g, int &redraws) {
    uint32_t x, y;
again:
    x = g.below(40000);
    y = g.below(40000);
    if (x >= 32768 || y >= 32768) {
        ++redraws;
        goto again;
    }
    return x * x + y * y < 1u << 30;
}

__global__ void seed(Generator *states) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    states[id] = Generator(id);
}

__global__ void simulate(Generator *states, int darts) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, hits = 0, redraws = 0;
    Generator local = states[id];
    while (darts--) hits += throwDart(local, redraws);
    states[id] = local;
    for (int offset = warpSize / 2; offset; offset >>= 1)
        hits += __shfl_down_sync(0xFFFFFFFF, hits, offset);
    if (threadIdx.x % warpSize == 0) atomicAdd(&totals[0], (unsigned long long)hits);
    atomicAdd(&totals[1], static_cast<unsigned long long>(redraws));
}

__global__ void report(int round, long darts) {
    if (blockIdx.x == 1 && threadIdx.x == 3)
        printf("%s %c: %llu of %ld, pi %.3f, redraws 0x%06x, 100%% done\n", "round", 'A' + round,
               totals[0], darts, 4.0 * totals[0] / darts, (unsigned)totals[1]);
}

int main() {
    Generator *states;
    cudaMalloc(&states, BLOCKS * THREADS * sizeof(Generator));
    seed<<<BLOCKS, THREADS>>>(states);
    for (int round = 0; round < 3; round++) {
        simulate<<<BLOCKS, THREADS>>>(states, DARTS);
        fflush(stdout);
        report<<<2, 8>>>(round, (round + 1L) * BLOCKS * THREADS * DARTS);
        cudaDeviceSynchronize();
    }
    unsigned long long got[2];
    cudaMemcpyFromSymbol(got, totals, sizeof(got), 0, cudaMemcpyDeviceToHost);
    cudaFree(states);

    int hits = 0, redraws = 0;
    for (int id = 0; id < BLOCKS * THREADS; id++) {
        Generator g(id);
        for (int i = 0; i < 3 * DARTS; i++) hits += throwDart(g, redraws);
    }
    bool good = got[0] == uint64_t(hits) && got[1] == uint64_t(redraws);
    printf("host: %d hits, %d redraws\n%s\n", hits, redraws, good ? "ok" : "WRONG");
    return good ? 0 : 1;
}
