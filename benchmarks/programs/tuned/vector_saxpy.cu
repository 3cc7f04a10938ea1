// Repeated updates y += a x of the given number of floats, four at a time in a grid-stride loop.
// sizes: gpu 1048576 16000003, cpu 65536 1000003
#include "../timing.h"

const int THREADS = 256, MAX_BLOCKS = 4096;
const int REPEATS = 50; // One update is too brief to time.

__global__ void __launch_bounds__(THREADS)
    saxpy(float a, const float *__restrict__ x, float *__restrict__ y, int n)
{
    // cudaMalloc aligns its arrays well enough for 16-byte accesses.
    const float4 *x4 = (const float4 *)x;
    float4 *y4 = (float4 *)y;
    const int thread = blockIdx.x * THREADS + threadIdx.x;

    for (int i = thread; i < n / 4; i += gridDim.x * THREADS) {
        float4 u = x4[i], v = y4[i];
        y4[i] = make_float4(a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w);
    }
    // Up to three elements are left over.
    if (thread < n % 4) y[n - 1 - thread] += a * x[n - 1 - thread];
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    const float a = 0.03f;
    Array<float> x(n), y(n);
    Random random(19);
    random.fill(x.host, -1, 1);
    random.fill(y.host, -1, 1);
    const std::vector<float> y_before = y.host;
    x.upload();

    const int blocks = std::min<int>(blocks_for(n, 4 * THREADS), MAX_BLOCKS);
    auto launch = [&] {
        for (int repeat = 0; repeat < REPEATS; repeat++)
            saxpy<<<blocks, THREADS>>>(a, x.device, y.device, n);
    };
    measure([&] { y.upload(); }, launch);

    y.download();
    for (size_t i : sample(n, 20000))
        expect("y", i, y[i], y_before[i] + (double)REPEATS * a * x[i], 2e-5);
    return report(y);
}
