// Autocorrelation functions of Markov chains of the given length.
// sizes: gpu 4096 150000, cpu 800 16384
#include "../timing.h"

constexpr int kChains = 32, kLags = 250;

// Draws are stored as the sampler emits them: all chains at step 0, then all at step 1.
__global__ void ChainMeans(const float *draws, int length, double *means)
{
    int chain = blockIdx.x * blockDim.x + threadIdx.x;
    if (chain >= kChains) return;
    double total = 0;
    for (int t = 0; t < length; ++t) total += draws[t * kChains + chain];
    means[chain] = total / length;
}

__global__ void Autocovariance(const float *draws, const double *means, int length, double *acov)
{
    int lag = threadIdx.x, chain = blockIdx.x;
    double total = 0;
    for (int t = 0; t + lag < length; ++t) {
        total += (draws[t * kChains + chain] - means[chain])
            * (draws[(t + lag) * kChains + chain] - means[chain]);
    }
    acov[chain * kLags + lag] = total / length;
}

__global__ void Normalize(const double *acov, double *acf)
{
    int lag = threadIdx.x, chain = blockIdx.x;
    acf[chain * kLags + lag] = acov[chain * kLags + lag] / acov[chain * kLags];
}

int main(int argc, char **argv)
{
    const int length = size_argument(argc, argv);
    Array<float> draws(length * kChains);
    Array<double> means(kChains), acov(kChains * kLags), acf(kChains * kLags);

    // Autoregressive chains, so that the correlations decay slowly instead of being noise.
    Random(104).fill(draws.host, -0.4f, 0.6f);
    for (int i = kChains; i < length * kChains; ++i) draws[i] += 0.95f * draws[i - kChains];
    draws.upload();

    measure([] {},
            [&] {
                ChainMeans<<<1, kChains>>>(draws.device, length, means.device);
                Autocovariance<<<kChains, kLags>>>(draws.device, means.device, length, acov.device);
                Normalize<<<kChains, kLags>>>(acov.device, acf.device);
            });

    acf.download();
    for (int chain : { 0, 13, kChains - 1 }) {
        std::vector<double> x(length);
        double mean = 0, squares = 0;
        for (int t = 0; t < length; ++t) mean += x[t] = draws[t * kChains + chain];
        mean /= length;
        for (double &value : x) value -= mean;
        for (double value : x) squares += value * value;
        for (int lag : sample(kLags, 30)) {
            double total = 0;
            for (int t = lag; t < length; ++t) total += x[t] * x[t - lag];
            expect("acf", chain * kLags + lag, acf[chain * kLags + lag], total / squares, 1e-9);
        }
    }
    return report(acf);
}
