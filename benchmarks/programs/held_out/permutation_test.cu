// Permutation p-values of Welch's t statistic for the given number of genes.
// sizes: gpu 4096 120000, cpu 512 16384
#include "../timing.h"

#define N_SAMPLES 48
#define N_CASES 20
#define N_PERMUTATIONS 300

template <class T> __host__ __device__ T welch_t(const float *levels, const int *is_case)
{
    T sum1 = 0, squares1 = 0, sum0 = 0, squares0 = 0;
    for (int s = 0; s < N_SAMPLES; s++) {
        T level = levels[s];
        if (is_case[s]) {
            sum1 += level;
            squares1 += level * level;
        } else {
            sum0 += level;
            squares0 += level * level;
        }
    }
    const int n1 = N_CASES, n0 = N_SAMPLES - N_CASES;
    T variance1 = (squares1 - sum1 * sum1 / n1) / (n1 - 1);
    T variance0 = (squares0 - sum0 * sum0 / n0) / (n0 - 1);
    return (sum1 / n1 - sum0 / n0) / sqrt(variance1 / n1 + variance0 / n0);
}

// Row 0 of the labels is the real assignment, and the other rows are shuffles of it.
__global__ void p_values(const float *expression, const int *labels, float *p, int n_genes)
{
    int gene = blockIdx.x * blockDim.x + threadIdx.x;
    if (gene < n_genes) {
        const float *levels = expression + gene * N_SAMPLES;
        float observed = fabsf(welch_t<float>(levels, labels));
        int extreme = 0;
        for (int r = 1; r <= N_PERMUTATIONS; r++) {
            if (fabsf(welch_t<float>(levels, labels + r * N_SAMPLES)) >= observed) extreme++;
        }
        p[gene] = (extreme + 1.0f) / (N_PERMUTATIONS + 1);
    }
}

int main(int argc, char **argv)
{
    const int n_genes = size_argument(argc, argv), blocks = blocks_for(n_genes, 128);
    Array<float> expression(n_genes * N_SAMPLES), p(n_genes);
    Array<int> labels((N_PERMUTATIONS + 1) * N_SAMPLES);
    Random random(103);
    random.fill(expression.host, -2, 2);
    for (int r = 0; r <= N_PERMUTATIONS; r++) {
        int *row = &labels[r * N_SAMPLES];
        for (int s = 0; s < N_CASES; s++) row[s] = 1;
        for (int s = N_SAMPLES - 1; s > 0; s--) std::swap(row[s], row[random.below(s + 1)]);
    }
    expression.upload();
    labels.upload();

    auto test = [&] {
        p_values<<<blocks, 128>>>(expression.device, labels.device, p.device, n_genes);
    };
    measure([] {}, test);

    // Rounding may put a near tie on either side, so each one widens the accepted range.
    p.download();
    for (size_t gene : sample(n_genes)) {
        const float *levels = &expression[gene * N_SAMPLES];
        double observed = fabs(welch_t<double>(levels, &labels[0])), above = 1, ties = 0;
        for (int r = 1; r <= N_PERMUTATIONS; r++) {
            double excess = fabs(welch_t<double>(levels, &labels[r * N_SAMPLES])) - observed;
            if (fabs(excess) < 1e-4) ties++;
            else if (excess > 0) above++;
        }
        expect("count", gene, p[gene] * (N_PERMUTATIONS + 1), above + ties / 2, ties / 2 + 0.01);
    }
    return report(p);
}
