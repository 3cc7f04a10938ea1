// LU factorisation in place, without pivoting, of a diagonally dominant matrix of the given order.
// sizes: gpu 200 2048, cpu 160 1024
#include "../timing.h"

#define A(i, j) a[(i) * n + (j)]

__global__ void scale_column(double *a, int n, int k)
{
    int i = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) A(i, k) /= A(k, k);
}

__global__ void eliminate(double *a, int n, int k)
{
    int j = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
    int i = k + 1 + blockIdx.y * blockDim.y + threadIdx.y;
    if (i < n && j < n) A(i, j) -= A(i, k) * A(k, j);
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    Array<double> a(n * n);
    Random(8).fill(a.host, -1, 1);
    for (int i = 0; i < n; i++) A(i, i) += n + 1;
    const std::vector<double> original = a.host;

    auto launch = [&] {
        for (int k = 0; k < n - 1; k++) {
            int left = n - 1 - k;
            dim3 block(32, 8), grid(blocks_for(left, 32), blocks_for(left, 8));
            scale_column<<<blocks_for(left, 256), 256>>>(a.device, n, k);
            eliminate<<<grid, block>>>(a.device, n, k);
        }
    };
    measure([&] { a.upload(); }, launch);

    // L U must give the matrix back. L's diagonal of ones is not stored.
    a.download();
    for (size_t at : sample(n * n)) {
        int i = at / n, j = at % n;
        double sum = 0;
        for (int k = 0; k <= std::min(i, j); k++) sum += (k == i ? 1.0 : A(i, k)) * A(k, j);
        expect("L U", at, sum, original[at], 1e-12 * n);
    }
    return report(a);
}
