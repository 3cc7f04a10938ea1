// The Hough transform: edge pixels of a square image of the given side vote for straight lines.
// sizes: gpu 512 3000, cpu 128 700
#include "../timing.h"

// Sines are in fixed point so that a vote's bin does not depend on rounding.
const int NUM_ANGLES = 360, FRACTION_BITS = 14;

__global__ void vote(const unsigned char *edges, int side, const int *cosines, const int *sines,
                     unsigned int *votes, int num_bins)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;
    if (edges[y * side + x] == 0) return;

    for (int angle = 0; angle < NUM_ANGLES; angle++) {
        // The distance is at least -side, so the offset makes it a valid bin.
        int distance = x * cosines[angle] + y * sines[angle] + (side << FRACTION_BITS);
        atomicAdd(&votes[angle * num_bins + (distance >> FRACTION_BITS)], 1u);
    }
}

int main(int argc, char **argv)
{
    const int side = size_argument(argc, argv), num_bins = 5 * side / 2 + 1;
    Array<unsigned char> edges(side * side);
    Array<int> cosines(NUM_ANGLES), sines(NUM_ANGLES);
    Array<unsigned int> votes(NUM_ANGLES * num_bins);
    for (int angle = 0; angle < NUM_ANGLES; angle++) {
        cosines[angle] = lround(cos(PI * angle / NUM_ANGLES) * (1 << FRACTION_BITS));
        sines[angle] = lround(sin(PI * angle / NUM_ANGLES) * (1 << FRACTION_BITS));
    }

    // One pixel in twenty is an edge, as after a typical detector, and so is the diagonal.
    Random random(110);
    std::vector<std::pair<int, int>> pixels;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            if (random.below(20) != 0 && x != y) continue;
            edges[y * side + x] = 255;
            pixels.push_back({ x, y });
        }
    }
    edges.upload();
    cosines.upload();
    sines.upload();

    dim3 block(16, 16), grid(blocks_for(side, 16), blocks_for(side, 16));
    measure([&] { votes.clear(); },
            [&] {
                vote<<<grid, block>>>(edges.device, side, cosines.device, sines.device,
                                      votes.device, num_bins);
            });

    // Every pixel votes once at every angle; a few angles are recounted in full.
    votes.download();
    for (int angle = 0; angle < NUM_ANGLES; angle++) {
        double total = 0;
        for (int bin = 0; bin < num_bins; bin++) total += votes[angle * num_bins + bin];
        expect("total", angle, total, pixels.size(), 0);
    }
    for (size_t angle : sample(NUM_ANGLES, 10)) {
        std::vector<int> wanted(num_bins);
        for (auto [x, y] : pixels) {
            int distance = x * cosines[angle] + y * sines[angle] + (side << FRACTION_BITS);
            wanted.at(distance >> FRACTION_BITS)++;
        }
        for (int bin = 0; bin < num_bins; bin++)
            expect("votes", angle * num_bins + bin, votes[angle * num_bins + bin], wanted[bin], 0);
    }
    return report(votes);
}
