// Block-wide radix sort with ballots and __popc, and bitonic sort with __shfl_xor_sync.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

enum class Order { Ascending, Descending };
static const int SEGMENT = 128, SEGMENTS = 6, KEY_BITS = 12;

template <class T>
__device__ inline void exchange(T &a, T &b) { T t = a; a = b; b = t; }

__global__ void radixSort(uint32_t *keys) {
    __shared__ uint32_t buffer[SEGMENT];
    __shared__ int onesInWarp[SEGMENT / 32];
    const int tid = threadIdx.x, lane = tid & 31, warp = tid / 32;
    keys += blockIdx.x * SEGMENT;
    uint32_t key = keys[tid];
    for (int bit = 0; bit < KEY_BITS; bit++) {
        const bool one = (key >> bit) & 1;
        const unsigned votes = __ballot_sync(~0u, one);
        if (lane == 0) onesInWarp[warp] = __popc(votes);
        const int zeros = __syncthreads_count(!one);
        int before = __popc(votes & ((1u << lane) - 1));
        for (int w = 0; w < warp; w++) before += onesInWarp[w];
        buffer[one ? zeros + before : tid - before] = key;
        __syncthreads();
        key = buffer[tid];
    }
    keys[tid] = key;
}

__global__ void bitonicSort(uint32_t *keys, Order order = Order::Ascending) {
    __shared__ uint32_t s[SEGMENT];
    const unsigned tid = threadIdx.x;
    uint32_t key = keys[blockIdx.x * SEGMENT + tid];
    for (unsigned k = 2; k <= SEGMENT; k <<= 1) {
        const bool up = ((tid & k) == 0) == (order == Order::Ascending);
        unsigned j = k >> 1;
        for (; j >= 32; j >>= 1) {  // partners in other warps meet in shared memory
            s[tid] = key;
            __syncthreads();
            if ((tid ^ j) > tid && (s[tid] > s[tid ^ j]) == up) exchange(s[tid], s[tid ^ j]);
            __syncthreads();
            key = s[tid];
        }
        for (; j > 0; j >>= 1) {
            const uint32_t other = __shfl_xor_sync(~0u, key, j);
            key = (((tid & j) == 0) == up) ? min(key, other) : max(key, other);
        }
    }
    keys[blockIdx.x * SEGMENT + tid] = key;
}

int main() {
    std::vector<uint32_t> input(SEGMENT * SEGMENTS), output(input.size());
    uint32_t state = 99;
    std::generate(input.begin(), input.end(), [&state] {
        state = state * 22695477u + 1u;
        return state >> (32 - KEY_BITS);
    });
    const size_t bytes = input.size() * sizeof(uint32_t);
    uint32_t *keys;
    cudaMalloc(reinterpret_cast<void **>(&keys), bytes);

    const char *names[] = {"radix", "bitonic up", "bitonic down"};
    bool good = true;
    for (int mode = 0; mode < 3; mode++) {
        cudaMemcpy(keys, input.data(), bytes, cudaMemcpyHostToDevice);
        if (mode == 0) radixSort<<<SEGMENTS, SEGMENT>>>(keys);
        else if (mode == 1) bitonicSort<<<SEGMENTS, SEGMENT>>>(keys);
        else bitonicSort<<<SEGMENTS, SEGMENT>>>(keys, Order::Descending);
        cudaMemcpy(output.data(), keys, bytes, cudaMemcpyDeviceToHost);

        auto expected = input;
        for (auto it = expected.begin(); it != expected.end(); it += SEGMENT) {
            std::sort(it, it + SEGMENT);
            if (mode == 2) std::reverse(it, it + SEGMENT);
        }
        uint32_t hash = 0;
        for (uint32_t v : output) hash = hash * 31 + v;
        std::printf("%-12s first %4u hash %08x\n", names[mode], output[0], hash);
        good = good && output == expected;
    }
    cudaFree(keys);
    std::puts(good ? "ok" : "WRONG");
    return !good;
}
