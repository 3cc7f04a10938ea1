// Conjugate gradients for a screened Poisson equation on a square grid of the given side.
// sizes: gpu 128 1500, cpu 200 1000
#include "../timing.h"

const int ITERATIONS = 20, DOT_BLOCKS = 8, THREADS = 256, PARTS = DOT_BLOCKS * THREADS;

// One row of (1 - Laplacian) v, with zeros beyond the edges.
__host__ __device__ double operator_row(const double *v, int i, int side)
{
    int x = i % side, y = i / side;
    double result = 5.0 * v[i];
    if (x > 0) result -= v[i - 1];
    if (x < side - 1) result -= v[i + 1];
    if (y > 0) result -= v[i - side];
    if (y < side - 1) result -= v[i + side];
    return result;
}

__global__ void apply(const double *p, double *q, int side)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < side * side) q[i] = operator_row(p, i, side);
}

__global__ void partial_dot(const double *a, const double *b, double *parts, int n)
{
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0.0;
    for (int i = thread; i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
    parts[thread] = sum;
}

__global__ void add_parts(const double *parts, double *total, int count)
{
    double sum = 0.0;
    for (int i = 0; i < count; i++) sum += parts[i];
    *total = sum;
}

// y = a x + b y
__global__ void axpby(double a, const double *x, double b, double *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + b * y[i];
}

int main(int argc, char **argv)
{
    const int side = size_argument(argc, argv), n = side * side, blocks = blocks_for(n, THREADS);
    Array<double> x(n), r(n), p(n), q(n), parts(PARTS), total(1);
    Random(7).fill(r.host, -1, 1);
    p.host = r.host;

    auto dot = [&](const double *a, const double *b) {
        partial_dot<<<DOT_BLOCKS, THREADS>>>(a, b, parts.device, n);
        add_parts<<<1, 1>>>(parts.device, total.device, PARTS);
        total.download();
        return total[0];
    };
    auto reset = [&] {
        x.clear();
        r.upload();
        p.upload();
    };
    measure(reset, [&] {
        double rr = dot(r.device, r.device);
        for (int iteration = 0; iteration < ITERATIONS; iteration++) {
            apply<<<blocks, THREADS>>>(p.device, q.device, side);
            double alpha = rr / dot(p.device, q.device);
            axpby<<<blocks, THREADS>>>(alpha, p.device, 1.0, x.device, n);
            axpby<<<blocks, THREADS>>>(-alpha, q.device, 1.0, r.device, n);
            double rr_next = dot(r.device, r.device);
            axpby<<<blocks, THREADS>>>(1.0, r.device, rr_next / rr, p.device, n);
            rr = rr_next;
        }
    });

    // The condition number is under 9 at any size, so an iteration about halves the error.
    // The host's copy of r is still the right-hand side.
    x.download();
    for (int i = 0; i < n; i++) expect("A x", i, operator_row(x.host.data(), i, side), r[i], 1e-4);
    return report(x);
}
