// The transformation C^T F C of a square matrix of the given order to another basis.
// sizes: gpu 256 1500, cpu 180 512
#include "../timing.h"

// Column-major, as in the Fortran code that such matrices usually come from.
#define AT(row, column) ((row) + (column) * n)

__global__ void transform_right(int n, double *fock, double *coeff, double *half)
{
    int mu = blockIdx.x * blockDim.x + threadIdx.x;
    int q = blockIdx.y * blockDim.y + threadIdx.y;
    if (mu < n && q < n) {
        double sum = 0.0;
        for (int nu = 0; nu < n; nu++) sum += fock[AT(mu, nu)] * coeff[AT(nu, q)];
        half[AT(mu, q)] = sum;
    }
}

__global__ void transform_left(int n, double *coeff, double *half, double *result)
{
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    int q = blockIdx.y * blockDim.y + threadIdx.y;
    if (p < n && q < n) {
        double sum = 0.0;
        for (int mu = 0; mu < n; mu++) sum += coeff[AT(mu, p)] * half[AT(mu, q)];
        result[AT(p, q)] = sum;
    }
}

std::vector<double> times(Array<double> &matrix, const std::vector<double> &v)
{
    const int n = v.size();
    std::vector<double> product(n);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) product[i] += matrix[AT(i, j)] * v[j];
    return product;
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    Array<double> fock(n * n), coeff(n * n), half(n * n), result(n * n);
    Random random(101);
    random.fill(fock.host, -1, 1);
    random.fill(coeff.host, -1, 1);
    fock.upload();
    coeff.upload();

    dim3 block(16, 16), grid(blocks_for(n, 16), blocks_for(n, 16));
    measure([] {},
            [&] {
                transform_right<<<grid, block>>>(n, fock.device, coeff.device, half.device);
                transform_left<<<grid, block>>>(n, coeff.device, half.device, result.device);
            });

    // Applying both sides to one random vector tests every element in quadratic time.
    result.download();
    std::vector<double> probe(n);
    random.fill(probe, 1, 2);
    const std::vector<double> got = times(result, probe), inner = times(fock, times(coeff, probe));
    for (int p = 0; p < n; p++) {
        double wanted = 0;
        for (int mu = 0; mu < n; mu++) wanted += coeff[AT(mu, p)] * inner[mu];
        expect("result times probe", p, got[p], wanted, 1e-11 * n * n);
    }
    return report(result);
}
