// The softmax of each of the given number of rows of scores, at a series of temperatures.
// sizes: gpu 4096 60000, cpu 2048 25000
#include "../timing.h"

const size_t CLASSES = 400;

__global__ void softmax_rows(const float *scores, float *prob, size_t rows, size_t cols,
                             float temperature)
{
    size_t row = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    const float *in = scores + row * cols;
    float *out = prob + row * cols;

    // Subtracting the largest score keeps the exponentials from overflowing.
    float largest = in[0];
    for (size_t c = 1; c < cols; ++c) largest = fmaxf(largest, in[c]);

    float total = 0.0f;
    for (size_t c = 0; c < cols; ++c) {
        out[c] = expf((in[c] - largest) / temperature);
        total += out[c];
    }
    for (size_t c = 0; c < cols; ++c) out[c] /= total;
}

int main(int argc, char **argv)
{
    const size_t rows = size_argument(argc, argv);
    const float temperatures[] = { 6.0f, 3.0f, 1.5f };
    Array<float> scores(rows * CLASSES), prob(rows * CLASSES);
    Random(5).fill(scores.host, -8, 8);
    scores.upload();

    auto launch = [&] {
        for (float temperature : temperatures)
            softmax_rows<<<blocks_for(rows, 128), 128>>>(scores.device, prob.device, rows, CLASSES,
                                                         temperature);
    };
    measure([&] { prob.clear(); }, launch);

    prob.download();
    const double last = temperatures[2];
    for (size_t at : sample(rows * CLASSES)) {
        double total = 0;
        for (size_t c = 0; c < CLASSES; ++c) total += exp(scores[at - at % CLASSES + c] / last);
        double wanted = exp(scores[at] / last) / total;
        expect("prob", at, prob[at], wanted, 1e-4 * wanted);
    }
    return report(prob);
}
