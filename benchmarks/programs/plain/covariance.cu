// The covariance matrix of a table with the given number of variables and twice as many records.
// sizes: gpu 500 2000, cpu 320 1000
#include "../timing.h"

__global__ void column_means(double *data, double *mean, int nrec, int nvar)
{
    int r, v;

    v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= nvar) return;
    mean[v] = 0.0;
    for (r = 0; r < nrec; r++) mean[v] += data[r * nvar + v];
    mean[v] /= nrec;
}

__global__ void centre(double *data, double *mean, int nrec, int nvar)
{
    int r, v;

    v = blockIdx.x * blockDim.x + threadIdx.x;
    r = blockIdx.y * blockDim.y + threadIdx.y;
    if (r < nrec && v < nvar) data[r * nvar + v] -= mean[v];
}

__global__ void covariance(double *data, double *cov, int nrec, int nvar)
{
    int p, q, r;
    double sum;

    p = blockIdx.x * blockDim.x + threadIdx.x;
    q = blockIdx.y * blockDim.y + threadIdx.y;
    /* The matrix is symmetric, so one triangle is enough. */
    if (p >= nvar || q > p) return;
    sum = 0.0;
    for (r = 0; r < nrec; r++) sum += data[r * nvar + p] * data[r * nvar + q];
    cov[p * nvar + q] = sum / (nrec - 1);
    cov[q * nvar + p] = sum / (nrec - 1);
}

int main(int argc, char **argv)
{
    const int nvar = size_argument(argc, argv), nrec = 2 * nvar;
    Array<double> data(nrec * nvar), mean(nvar), cov(nvar * nvar);
    Random(4).fill(data.host, 0, 8);

    dim3 block(16, 16);
    dim3 table_grid(blocks_for(nvar, 16), blocks_for(nrec, 16));
    dim3 matrix_grid(blocks_for(nvar, 16), blocks_for(nvar, 16));
    auto launch = [&] {
        column_means<<<blocks_for(nvar, 128), 128>>>(data.device, mean.device, nrec, nvar);
        centre<<<table_grid, block>>>(data.device, mean.device, nrec, nvar);
        covariance<<<matrix_grid, block>>>(data.device, cov.device, nrec, nvar);
    };
    measure([&] { data.upload(); }, launch);

    mean.download();
    cov.download();
    for (size_t at : sample(nvar * nvar)) {
        int p = at / nvar, q = at % nvar;
        double sum_p = 0, sum_q = 0, sum_pq = 0;
        for (int r = 0; r < nrec; r++) {
            sum_p += data[r * nvar + p];
            sum_q += data[r * nvar + q];
            sum_pq += data[r * nvar + p] * data[r * nvar + q];
        }
        expect("mean", p, mean[p], sum_p / nrec, 1e-10);
        expect("cov", at, cov[at], (sum_pq - sum_p * sum_q / nrec) / (nrec - 1), 1e-9);
    }
    return report(mean, cov);
}
