// An edge-preserving bilateral filter on a square 8-bit image of the given side.
// sizes: gpu 640 4096, cpu 160 640
#include "../timing.h"

__device__ int clampIndex(int i, int size) { return min(max(i, 0), size - 1); }

__global__ void bilateralFilter(const unsigned char *input, unsigned char *output, int width,
                                int height, int radius, float sigmaSpace, float sigmaRange)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col < width && row < height) {
        float centre = input[row * width + col];
        float total = 0.0f, totalWeight = 0.0f;
        for (int dy = -radius; dy <= radius; dy++) {
            for (int dx = -radius; dx <= radius; dx++) {
                int y = clampIndex(row + dy, height), x = clampIndex(col + dx, width);
                float value = input[y * width + x];
                float contrast = value - centre;
                float weight = expf(-(dx * dx + dy * dy) / (2.0f * sigmaSpace * sigmaSpace)
                                    - contrast * contrast / (2.0f * sigmaRange * sigmaRange));
                total += weight * value;
                totalWeight += weight;
            }
        }
        output[row * width + col] = (unsigned char)(total / totalWeight + 0.5f);
    }
}

int main(int argc, char **argv)
{
    const int side = size_argument(argc, argv), radius = 6;
    const float sigmaSpace = 3, sigmaRange = 25;
    Array<unsigned char> input(side * side), output(side * side);

    // A noisy chequerboard has both edges to keep and noise to remove.
    Random random(108);
    for (int row = 0; row < side; row++)
        for (int col = 0; col < side; col++)
            input[row * side + col] = 40 + 120 * ((row / 24 + col / 24) % 2) + random.below(50);
    input.upload();

    dim3 blockSize(16, 16), gridSize(blocks_for(side, 16), blocks_for(side, 16));
    measure([] {},
            [&] {
                bilateralFilter<<<gridSize, blockSize>>>(input.device, output.device, side, side,
                                                         radius, sigmaSpace, sigmaRange);
            });

    output.download();
    for (size_t i : sample(side * side, 1000)) {
        double total = 0, totalWeight = 0;
        for (int dy = -radius; dy <= radius; dy++) {
            for (int dx = -radius; dx <= radius; dx++) {
                int y = std::clamp<int>(i / side + dy, 0, side - 1);
                int x = std::clamp<int>(i % side + dx, 0, side - 1);
                double value = input[y * side + x], range = (value - input[i]) / sigmaRange;
                double space = (dx * dx + dy * dy) / (sigmaSpace * sigmaSpace);
                double weight = exp(-0.5 * (space + range * range));
                total += weight * value;
                totalWeight += weight;
            }
        }
        // Half a grey level is the rounding to 8 bits.
        expect("output", i, output[i], total / totalWeight, 0.51);
    }
    return report(output);
}
