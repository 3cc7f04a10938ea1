// Multigrid V-cycles for Poisson's equation; the size, intervals a side, is 2^k or 3 times that.
// sizes: gpu 96 2048, cpu 128 768
#include "../timing.h"

const int CYCLES = 5, SWEEPS = 2;

// Grids have n + 1 points a side, zero on the boundary. The right-hand side includes h^2.
__host__ __device__ double defect(const double *u, const double *f, int c, int n)
{
    return f[c] - 4 * u[c] + u[c - 1] + u[c + 1] + u[c - n - 1] + u[c + n + 1];
}

__global__ void relax(double *u, const double *f, int n, int colour)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
    int j = blockIdx.y * blockDim.y + threadIdx.y + 1;
    if (i >= n || j >= n || (i + j) % 2 != colour) return;
    int c = j * (n + 1) + i;
    u[c] = 0.25 * (f[c] + u[c - 1] + u[c + 1] + u[c - n - 1] + u[c + n + 1]);
}

// Full weighting times 4 for the coarser h^2. The last sweep left no defect at the side neighbours.
__global__ void coarsen(const double *u, const double *f, double *uc, double *fc, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
    int j = blockIdx.y * blockDim.y + threadIdx.y + 1;
    if (i >= n / 2 || j >= n / 2) return;
    int c = 2 * j * (n + 1) + 2 * i;
    double corners = defect(u, f, c - n - 2, n) + defect(u, f, c - n, n)
        + defect(u, f, c + n, n) + defect(u, f, c + n + 2, n);
    fc[j * (n / 2 + 1) + i] = defect(u, f, c, n) + 0.25 * corners;
    uc[j * (n / 2 + 1) + i] = 0;
}

__global__ void correct(double *u, const double *uc, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
    int j = blockIdx.y * blockDim.y + threadIdx.y + 1;
    if (i >= n || j >= n) return;
    int left = i / 2, right = (i + 1) / 2;
    int low = j / 2 * (n / 2 + 1), high = (j + 1) / 2 * (n / 2 + 1);
    u[j * (n + 1) + i]
        += 0.25 * (uc[low + left] + uc[low + right] + uc[high + left] + uc[high + right]);
}

// Each level's grid follows the finer one's in the same allocation.
void v_cycle(double *u, double *f, int n)
{
    dim3 block(16, 16), fine(blocks_for(n, 16), blocks_for(n, 16));
    dim3 coarse(blocks_for(n / 2, 16), blocks_for(n / 2, 16));
    for (int pass = 0; pass < 2 * SWEEPS; pass++) relax<<<fine, block>>>(u, f, n, pass % 2);
    if (n % 2 == 0 && n > 2) {
        double *uc = u + (n + 1) * (n + 1), *fc = f + (n + 1) * (n + 1);
        coarsen<<<coarse, block>>>(u, f, uc, fc, n);
        v_cycle(uc, fc, n / 2);
        correct<<<fine, block>>>(u, uc, n);
    }
    for (int pass = 0; pass < 2 * SWEEPS; pass++) relax<<<fine, block>>>(u, f, n, pass % 2);
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    size_t points = 0;
    for (int m = n; m > 0; m /= 2) points += (m + 1) * (m + 1);
    Array<double> u(points), f(points);
    Random(105).fill(f.host, -1, 1);
    f.upload();

    measure([&] { u.clear(); },
            [&] {
                for (int cycle = 0; cycle < CYCLES; cycle++) v_cycle(u.device, f.device, n);
            });

    // A cycle divides the defect by more than 10, whatever the size.
    u.download();
    for (size_t k : sample((n - 1) * (n - 1), 5000)) {
        int c = (k / (n - 1) + 1) * (n + 1) + k % (n - 1) + 1;
        expect("defect", c, defect(u.host.data(), f.host.data(), c, n), 0, 1e-5);
    }
    return report(u);
}
