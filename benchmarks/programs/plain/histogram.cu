// A histogram of the given number of measurements, dropping those outside its range.
// sizes: gpu 1048576 25000000, cpu 200000 6000000
#include "../timing.h"

const int BINS = 200;

__global__ void fill_histogram(const float *values, size_t n, unsigned *counts, int bins, float low,
                               float bins_per_unit)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) {
        int bin = (int)floorf((values[i] - low) * bins_per_unit);
        if (bin >= 0 && bin < bins) atomicAdd(&counts[bin], 1u);
    }
}

int main(int argc, char **argv)
{
    const size_t n = size_argument(argc, argv);
    const float low = -0.9f, high = 0.9f, bins_per_unit = BINS / (high - low);
    Array<float> values(n);
    Array<unsigned> counts(BINS);

    // Measurements crowd around their mean, as this triangular distribution does.
    Random random(15);
    for (float &value : values.host) {
        value = random.uniform();
        value -= random.uniform();
    }
    values.upload();

    auto launch = [&] {
        fill_histogram<<<blocks_for(n, 256), 256>>>(values.device, n, counts.device, BINS, low,
                                                    bins_per_unit);
    };
    measure([&] { counts.clear(); }, launch);

    // The host repeats the same float operations, so the counts must agree exactly.
    counts.download();
    std::vector<unsigned> wanted(BINS);
    for (float value : values.host) {
        float position = (value - low) * bins_per_unit;
        if (position >= 0 && position < BINS) wanted[(int)position]++;
    }
    for (int bin = 0; bin < BINS; bin++) expect("counts", bin, counts[bin], wanted[bin], 0);
    return report(counts);
}
