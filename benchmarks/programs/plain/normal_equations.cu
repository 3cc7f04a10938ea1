// The normal equations' operator y = A^T (A x) on several vectors; A has the given column count.
// sizes: gpu 1000 4096, cpu 900 3000
#include "../timing.h"

const int VECTORS = 8;

__global__ void multiply(const float *A, const float *x, float *t, int rows, int cols)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows) {
        float sum = 0;
        for (int j = 0; j < cols; j++) sum += A[i * cols + j] * x[j];
        t[i] = sum;
    }
}

__global__ void multiply_transposed(const float *A, const float *t, float *y, int rows, int cols)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j < cols) {
        y[j] = 0;
        for (int i = 0; i < rows; i++) y[j] += A[i * cols + j] * t[i];
    }
}

int main(int argc, char **argv)
{
    const int cols = size_argument(argc, argv), rows = cols + cols / 2;
    Array<float> A(rows * cols), x(VECTORS * cols), t(VECTORS * rows), y(VECTORS * cols);
    Random random(3);
    random.fill(A.host, -1, 1);
    random.fill(x.host, -1, 1);
    A.upload();
    x.upload();

    auto launch = [&] {
        for (int v = 0; v < VECTORS; v++) {
            float *xv = x.device + v * cols, *tv = t.device + v * rows, *yv = y.device + v * cols;
            multiply<<<blocks_for(rows, 256), 256>>>(A.device, xv, tv, rows, cols);
            multiply_transposed<<<blocks_for(cols, 256), 256>>>(A.device, tv, yv, rows, cols);
        }
    };
    measure([&] { y.clear(); }, launch);

    // Checking each product apart spares the host a pass over the whole matrix.
    t.download();
    y.download();
    for (size_t at : sample(VECTORS * rows)) {
        int v = at / rows, i = at % rows;
        double sum = 0;
        for (int j = 0; j < cols; j++) sum += (double)A[i * cols + j] * x[v * cols + j];
        expect("t", at, t[at], sum, 1e-6 * cols);
    }
    for (size_t at : sample(VECTORS * cols)) {
        int v = at / cols, j = at % cols;
        double sum = 0;
        for (int i = 0; i < rows; i++) sum += (double)A[i * cols + j] * t[v * rows + i];
        expect("y", at, y[at], sum, 1e-6 * rows * sqrt(cols));
    }
    return report(t, y);
}
