// Diffusion by a seven-point stencil in a cube of the given side, with absorbing walls.
// sizes: gpu 100 256, cpu 32 110
#include "../timing.h"

const int STEPS = 50; // Even, so that the result ends where the input began.

struct Mesh {
    int nx, ny, nz;
    float centre_weight, neighbour_weight;
};

#define AT(i, j, k) (((size_t)(k) * mesh.ny + (j)) * mesh.nx + (i))

__global__ void stencil(Mesh mesh, float *u, float *v)
{
    // The walls never change, so the threads cover only the interior.
    int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
    int j = blockIdx.y * blockDim.y + threadIdx.y + 1;
    int k = blockIdx.z * blockDim.z + threadIdx.z + 1;
    if (i >= mesh.nx - 1 || j >= mesh.ny - 1 || k >= mesh.nz - 1) return;

    float neighbours = u[AT(i - 1, j, k)] + u[AT(i + 1, j, k)] + u[AT(i, j - 1, k)]
                       + u[AT(i, j + 1, k)] + u[AT(i, j, k - 1)] + u[AT(i, j, k + 1)];
    v[AT(i, j, k)] = mesh.centre_weight * u[AT(i, j, k)] + mesh.neighbour_weight * neighbours;
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    const Mesh mesh = { n, n, n, 0.4f, 0.1f };

    // A product of sines keeps its shape and decays by a known factor at each step.
    std::vector<double> mode[3];
    double decay = mesh.centre_weight;
    for (int axis = 0; axis < 3; axis++) {
        double wavenumber = PI * (n / 30 + 1 + axis) / (n - 1);
        decay += 2 * mesh.neighbour_weight * cos(wavenumber);
        mode[axis].resize(n);
        for (int i = 1; i < n - 1; i++) mode[axis][i] = sin(wavenumber * i);
    }
    Array<float> u(n * n * n), v(n * n * n);
    for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) u[AT(i, j, k)] = mode[0][i] * mode[1][j] * mode[2][k];

    const unsigned across = blocks_for(n - 2, 8);
    dim3 block(8, 8, 8), grid(across, across, across);
    auto launch = [&] {
        for (int step = 0; step < STEPS; step += 2) {
            stencil<<<grid, block>>>(mesh, u.device, v.device);
            stencil<<<grid, block>>>(mesh, v.device, u.device);
        }
    };
    measure([&] { u.upload(); }, launch);

    u.download();
    for (size_t at : sample(n * n * n, 2000)) {
        double start = mode[0][at % n] * mode[1][at / n % n] * mode[2][at / n / n];
        expect("u", at, u[at], start * pow(decay, STEPS), 2e-5);
    }
    return report(u);
}
