// Acoustic waves through layered rock, eighth order in space, in a cube of the given side.
// sizes: gpu 64 200, cpu 24 64
#include "../timing.h"

#define HALO 4
#define NT 60
#define IDX(ix, iy, iz) (((iz) * n + (iy)) * n + (ix))

__constant__ float d_weights[HALO + 1];

// The new pressure replaces the old one, which only this thread reads.
__global__ void advance(float *old, const float *now, const float *courant2, int n)
{
    int ix = threadIdx.x + blockIdx.x * blockDim.x;
    int iy = threadIdx.y + blockIdx.y * blockDim.y;
    int iz = threadIdx.z + blockIdx.z * blockDim.z;
    if (ix < HALO || ix >= n - HALO || iy < HALO || iy >= n - HALO || iz < HALO || iz >= n - HALO)
        return;

    float lap = 3.0f * d_weights[0] * now[IDX(ix, iy, iz)];
    for (int r = 1; r <= HALO; r++) {
        lap += d_weights[r]
            * (now[IDX(ix + r, iy, iz)] + now[IDX(ix - r, iy, iz)] + now[IDX(ix, iy + r, iz)]
               + now[IDX(ix, iy - r, iz)] + now[IDX(ix, iy, iz + r)] + now[IDX(ix, iy, iz - r)]);
    }
    int here = IDX(ix, iy, iz);
    old[here] = 2.0f * now[here] - old[here] + courant2[here] * lap;
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv), points = n * n * n;
    const float weights[HALO + 1] = { -205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560 };
    require(cudaMemcpyToSymbol(d_weights, weights, sizeof weights));

    // The scheme is stable while the squared Courant number stays under 0.2.
    Array<float> even(points), odd(points), courant2(points);
    for (int iz = 0; iz < n; iz++)
        std::fill_n(&courant2[IDX(0, 0, iz)], n * n, 0.05f + 0.02f * (5 * iz / n));
    Random(107).fill(even.host, -1, 1);
    courant2.upload();

    dim3 block(16, 4, 4), grid(blocks_for(n, 16), blocks_for(n, 4), blocks_for(n, 4));
    auto reset = [&] {
        even.upload();
        require(cudaMemcpy(odd.device, even.device, even.bytes(), cudaMemcpyDeviceToDevice));
    };
    measure(reset, [&] {
        float *old = odd.device, *now = even.device;
        for (int it = 0; it < NT; it++) {
            advance<<<grid, block>>>(old, now, courant2.device, n);
            std::swap(old, now);
        }
    });

    // The host predicts one further step at some points; the halo must not move.
    even.download();
    odd.download();
    const std::vector<size_t> probes = sample(points, 2000);
    std::vector<double> wanted;
    for (size_t i : probes) {
        double lap = 0;
        bool inside = true;
        for (int stride : { 1, n, n * n }) {
            int position = i / stride % n;
            inside = inside && position >= HALO && position < n - HALO;
            for (int r = -HALO; inside && r <= HALO; r++)
                lap += (double)weights[abs(r)] * even[i + r * stride];
        }
        wanted.push_back(inside ? 2.0 * even[i] - odd[i] + courant2[i] * lap : odd[i]);
    }
    advance<<<grid, block>>>(odd.device, even.device, courant2.device, n);
    odd.download();
    for (size_t k = 0; k < probes.size(); k++)
        expect("pressure", probes[k], odd[probes[k]], wanted[k], 1e-5);
    return report(odd);
}
