// Explicit steps of the heat equation on a square plate of the given side, with cold edges.
// sizes: gpu 512 4000, cpu 256 1500
#include "../timing.h"

const int STEPS = 100; // Even, so that the result ends where the input began.

__device__ int cell(int x, int y, int nx) { return y * nx + x; }

__global__ void diffuse(const float *t, float *t_new, int nx, int ny, float rate)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1) {
        float here = t[cell(x, y, nx)];
        float d2x = t[cell(x - 1, y, nx)] - 2 * here + t[cell(x + 1, y, nx)];
        float d2y = t[cell(x, y - 1, nx)] - 2 * here + t[cell(x, y + 1, nx)];
        t_new[cell(x, y, nx)] = here + rate * (d2x + d2y);
    }
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    const float rate = 0.2f;

    // A product of sines keeps its shape and decays by a known factor at each step.
    const double kx = PI * (n / 25 + 1) / (n - 1), ky = PI * (n / 40 + 1) / (n - 1);
    const double decay = 1 + rate * (2 * cos(kx) + 2 * cos(ky) - 4);
    std::vector<double> along_x(n), along_y(n);
    for (int i = 1; i < n - 1; i++) {
        along_x[i] = sin(kx * i);
        along_y[i] = sin(ky * i);
    }
    Array<float> t(n * n), spare(n * n);
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) t[y * n + x] = along_x[x] * along_y[y];

    dim3 block(16, 16), grid(blocks_for(n, 16), blocks_for(n, 16));
    auto launch = [&] {
        float *from = t.device, *to = spare.device;
        for (int step = 0; step < STEPS; step++) {
            diffuse<<<grid, block>>>(from, to, n, n, rate);
            std::swap(from, to);
        }
    };
    measure([&] { t.upload(); }, launch);

    t.download();
    for (size_t at : sample(n * n, 2000))
        expect("t", at, t[at], along_x[at % n] * along_y[at / n] * pow(decay, STEPS), 2e-5);
    return report(t);
}
