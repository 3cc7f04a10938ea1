// The sum of the given number of floats, by warp shuffles in two passes.
// sizes: gpu 2097152 30000000, cpu 65536 2000000
#include "../timing.h"

const int THREADS = 256, WARP = 32, MAX_BLOCKS = 1024;
const int REPEATS = 60; // One sum is too brief to time.

__device__ __forceinline__ float warp_sum(float value)
{
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xffffffffu, value, distance);
    return value;
}

__global__ void __launch_bounds__(THREADS)
    block_sums(const float *__restrict__ values, float *__restrict__ sums, int n)
{
    __shared__ float of_warp[THREADS / WARP];
    const int thread = blockIdx.x * THREADS + threadIdx.x;

    float sum = 0.0f;
    for (int i = thread; i < n / 4; i += gridDim.x * THREADS) {
        float4 four = ((const float4 *)values)[i];
        sum += (four.x + four.y) + (four.z + four.w);
    }
    if (thread < n % 4) sum += values[n - 1 - thread];

    sum = warp_sum(sum);
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = sum;
    __syncthreads();
    if (threadIdx.x < WARP) {
        sum = warp_sum(threadIdx.x < THREADS / WARP ? of_warp[threadIdx.x] : 0.0f);
        if (threadIdx.x == 0) sums[blockIdx.x] = sum;
    }
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    const int blocks = std::min<int>(blocks_for(n, 16 * THREADS), MAX_BLOCKS);
    Array<float> values(n), partial(blocks), totals(REPEATS);
    Random(17).fill(values.host, 0, 1);
    values.upload();

    // A second pass instead of atomics gives the same bits on every run.
    auto launch = [&] {
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            block_sums<<<blocks, THREADS>>>(values.device, partial.device, n);
            block_sums<<<1, THREADS>>>(partial.device, totals.device + repeat, blocks);
        }
    };
    measure([&] { totals.clear(); }, launch);

    totals.download();
    double wanted = 0;
    for (float value : values.host) wanted += value;
    for (int i = 0; i < REPEATS; i++) expect("totals", i, totals[i], wanted, 2e-6 * wanted);
    return report(totals);
}
