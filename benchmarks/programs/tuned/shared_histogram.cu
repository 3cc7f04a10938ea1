// A histogram of the given number of bytes, counted first in each block's shared memory.
// sizes: gpu 4194304 100000007, cpu 262144 6000007
#include "../timing.h"

const int BINS = 256, THREADS = 256, MAX_BLOCKS = 1024;
const int REPEATS = 40; // One pass is too brief to time.

__device__ __forceinline__ void count_word(unsigned *counts, unsigned word)
{
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&counts[word >> shift & 255], 1u);
}

__global__ void __launch_bounds__(THREADS)
    histogram(const unsigned char *__restrict__ bytes, unsigned *__restrict__ counts, int n)
{
    __shared__ unsigned block_counts[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) block_counts[bin] = 0;
    __syncthreads();

    // Loads of single bytes would use a fraction of the memory's bandwidth.
    const int thread = blockIdx.x * THREADS + threadIdx.x;
    for (int i = thread; i < n / 16; i += gridDim.x * THREADS) {
        uint4 words = ((const uint4 *)bytes)[i];
        count_word(block_counts, words.x);
        count_word(block_counts, words.y);
        count_word(block_counts, words.z);
        count_word(block_counts, words.w);
    }
    if (thread < n % 16) atomicAdd(&block_counts[bytes[n - 1 - thread]], 1u);
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += THREADS)
        if (block_counts[bin] != 0) atomicAdd(&counts[bin], block_counts[bin]);
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    Array<unsigned char> bytes(n);
    Array<unsigned> counts(BINS);

    // Four bytes from each random word keep the set-up short.
    Random random(20);
    for (int i = 0; i + 4 <= n; i += 4) {
        uint32_t word = random.bits();
        memcpy(&bytes[i], &word, 4);
    }
    bytes.upload();

    const int blocks = std::min<int>(blocks_for(n, 64 * THREADS), MAX_BLOCKS);
    auto launch = [&] {
        for (int repeat = 0; repeat < REPEATS; repeat++)
            histogram<<<blocks, THREADS>>>(bytes.device, counts.device, n);
    };
    measure([&] { counts.clear(); }, launch);

    counts.download();
    std::vector<unsigned> wanted(BINS);
    for (unsigned char byte : bytes.host) wanted[byte] += REPEATS;
    for (int bin = 0; bin < BINS; bin++) expect("counts", bin, counts[bin], wanted[bin], 0);
    return report(counts);
}
