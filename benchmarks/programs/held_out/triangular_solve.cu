// Forward substitution with a triangle of the given order and four times as many right-hand sides.
// sizes: gpu 128 1000, cpu 256 800
#include "../timing.h"

typedef float real;

// The systems are independent, so each thread takes one column of B.
__global__ void forwardSubstitute(const real *L, const real *B, real *X, int order, int numRhs)
{
    const int col = threadIdx.x + blockDim.x * blockIdx.x;
    if (col >= numRhs) return;

    for (int row = 0; row < order; ++row) {
        real rest = B[row * numRhs + col];
        for (int k = 0; k < row; ++k) {
            rest -= L[row * order + k] * X[k * numRhs + col];
        }
        X[row * numRhs + col] = rest / L[row * order + row];
    }
}

int main(int argc, char **argv)
{
    const int order = size_argument(argc, argv), numRhs = 4 * order;
    Array<real> L(order * order), B(order * numRhs), X(order * numRhs);

    // A dominant diagonal keeps the solution near 1 in size at any order.
    Random random(102);
    for (int row = 0; row < order; ++row) {
        for (int k = 0; k < row; ++k) L[row * order + k] = (2 * random.uniform() - 1) / order;
        L[row * order + row] = 1 + random.uniform();
    }
    random.fill(B.host, -1, 1);
    L.upload();
    B.upload();

    const int threadsPerBlock = 128, numBlocks = blocks_for(numRhs, threadsPerBlock);
    auto solve = [&] {
        forwardSubstitute<<<numBlocks, threadsPerBlock>>>(L.device, B.device, X.device, order,
                                                          numRhs);
    };
    measure([&] { X.clear(); }, solve);

    // Multiplying back must give the right-hand side.
    X.download();
    for (size_t i : sample(order * numRhs, 1000)) {
        const int row = i / numRhs, col = i % numRhs;
        double product = 0;
        for (int k = 0; k <= row; ++k) product += (double)L[row * order + k] * X[k * numRhs + col];
        expect("L X", i, product, B[i], 2e-5);
    }
    return report(X);
}
