// The matrix product C = alpha A B + beta C, for square matrices of the given order.
// sizes: gpu 1000 3072, cpu 450 1200
#include "../timing.h"

__global__ void gemm(int n, float alpha, const float *a, const float *b, float beta, float *c)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n && col < n) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++) {
            sum += a[row * n + k] * b[k * n + col];
        }
        c[row * n + col] = alpha * sum + beta * c[row * n + col];
    }
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    const float alpha = 1.5f, beta = 0.25f;
    Array<float> a(n * n), b(n * n), c(n * n);
    Random random(1);
    random.fill(a.host, -1, 1);
    random.fill(b.host, -1, 1);
    random.fill(c.host, -1, 1);
    const std::vector<float> c_before = c.host;
    a.upload();
    b.upload();

    dim3 block(16, 16), grid(blocks_for(n, 16), blocks_for(n, 16));
    measure([&] { c.upload(); },
            [&] { gemm<<<grid, block>>>(n, alpha, a.device, b.device, beta, c.device); });

    c.download();
    for (size_t at : sample(n * n)) {
        int row = at / n, col = at % n;
        double sum = 0;
        for (int k = 0; k < n; k++) sum += (double)a[row * n + k] * b[k * n + col];
        expect("c", at, c[at], alpha * sum + beta * c_before[at], 1e-6 * n);
    }
    return report(c);
}
