// Repeated products of a sparse matrix in CSR form, of the given order, with a vector.
// sizes: gpu 32768 700000, cpu 5000 60000
#include "../timing.h"

const int PRODUCTS = 40; // Even, so that the result ends where the input began.
const int BAND = 2000;

struct Csr {
    int rows;
    int *row_start;
    int *column;
    double *value;
};

__global__ void spmv(Csr matrix, const double *x, double *y)
{
    for (int row = blockIdx.x * blockDim.x + threadIdx.x; row < matrix.rows;
         row += blockDim.x * gridDim.x) {
        double sum = 0;
        for (int e = matrix.row_start[row]; e < matrix.row_start[row + 1]; e++)
            sum += matrix.value[e] * x[matrix.column[e]];
        y[row] = sum;
    }
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    Random random(14);
    Array<int> row_start(n + 1);
    for (int row = 0; row < n; row++) row_start[row + 1] = row_start[row] + 4 + random.below(21);

    // Entries lie near the diagonal, as a mesh's do. A row sums to about 1, so x stays in range.
    Array<int> column(row_start[n]);
    Array<double> value(row_start[n]), x(n), y(n);
    for (int row = 0; row < n; row++) {
        int length = row_start[row + 1] - row_start[row];
        int low = std::max(row - BAND, 0), gap = (std::min(row + BAND, n) - low) / length;
        for (int k = 0; k < length; k++) {
            column[row_start[row] + k] = low + k * gap + random.below(gap);
            value[row_start[row] + k] = (0.5 + random.uniform()) / length;
        }
    }
    random.fill(x.host, 0, 1);
    row_start.upload();
    column.upload();
    value.upload();

    const Csr matrix = { n, row_start.device, column.device, value.device };
    const unsigned blocks = std::min(blocks_for(n, 256), 1024u);
    auto launch = [&] {
        for (int product = 0; product < PRODUCTS; product += 2) {
            spmv<<<blocks, 256>>>(matrix, x.device, y.device);
            spmv<<<blocks, 256>>>(matrix, y.device, x.device);
        }
    };
    measure([&] { x.upload(); }, launch);

    // y still holds the last product's input. The range rules out a trivial pair of zero vectors.
    x.download();
    y.download();
    for (size_t row : sample(n, 2000)) {
        double sum = 0;
        for (int e = row_start[row]; e < row_start[row + 1]; e++) sum += value[e] * y[column[e]];
        expect("x", row, x[row], sum, 1e-12);
        expect("y", row, y[row], 0.75, 0.7);
    }
    return report(x);
}
