// Lloyd's k-means iteration on the given number of points.
// sizes: gpu 16384 1000000, cpu 4096 80000
#include "../timing.h"

#define DIMS 8
const int CLUSTERS = 20, ITERATIONS = 8;

__device__ float squared_distance(const float *a, const float *b)
{
    float sum = 0;
    for (int d = 0; d < DIMS; d++) sum += (a[d] - b[d]) * (a[d] - b[d]);
    return sum;
}

__global__ void assign(const float *points, const float *centres, int *label, int n, int k)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int best = 0;
    float best_distance = 1e30f;
    for (int c = 0; c < k; c++) {
        float distance = squared_distance(&points[i * DIMS], &centres[c * DIMS]);
        if (distance < best_distance) {
            best_distance = distance;
            best = c;
        }
    }
    label[i] = best;
}

// Coordinates are multiples of 2^-24, so their sums in double are exact in any order.
__global__ void accumulate(const float *points, const int *label, double *sums, int *members, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int c = label[i];
    for (int d = 0; d < DIMS; d++) atomicAdd(&sums[c * DIMS + d], (double)points[i * DIMS + d]);
    atomicAdd(&members[c], 1);
}

__global__ void move_centres(float *centres, double *sums, int *members, int k)
{
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    if (c >= k) return;
    for (int d = 0; d < DIMS; d++) {
        if (members[c] > 0) centres[c * DIMS + d] = sums[c * DIMS + d] / members[c];
        sums[c * DIMS + d] = 0;
    }
    members[c] = 0;
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv), blocks = blocks_for(n, 256);
    Array<float> points(n * DIMS), centres(CLUSTERS * DIMS);
    Array<double> sums(CLUSTERS * DIMS);
    Array<int> label(n), members(CLUSTERS);
    Random random(6);
    random.fill(points.host, 0, 1);
    random.fill(centres.host, 0, 1);
    points.upload();

    auto iterate = [&] {
        assign<<<blocks, 256>>>(points.device, centres.device, label.device, n, CLUSTERS);
        accumulate<<<blocks, 256>>>(points.device, label.device, sums.device, members.device, n);
        move_centres<<<1, 32>>>(centres.device, sums.device, members.device, CLUSTERS);
    };
    measure([&] { centres.upload(); },
            [&] {
                for (int i = 0; i < ITERATIONS; i++) iterate();
            });

    // One more iteration, from known centres, is what the host can check cheaply.
    centres.download();
    const std::vector<float> before = centres.host;
    iterate();
    centres.download();
    label.download();
    for (size_t i : sample(n)) {
        std::vector<double> to(CLUSTERS);
        for (int j = 0; j < CLUSTERS * DIMS; j++)
            to[j / DIMS] += pow(points[i * DIMS + j % DIMS] - before[j], 2);
        expect("distance", i, to.at(label[i]), *std::min_element(to.begin(), to.end()), 1e-5);
    }
    for (int i = 0; i < n; i++) {
        members.host.at(label[i])++;
        for (int d = 0; d < DIMS; d++) sums[label[i] * DIMS + d] += points[i * DIMS + d];
    }
    for (int j = 0; j < CLUSTERS * DIMS; j++) {
        int count = members[j / DIMS];
        expect("centres", j, centres[j], count ? sums[j] / count : before[j], 1e-6);
    }
    return report(centres, label);
}
