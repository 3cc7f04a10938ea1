// Gray-Scott reaction and diffusion on a periodic square of the given side.
// sizes: gpu 256 2500, cpu 64 400
#include "../timing.h"

struct Parameters {
    float diffusionU, diffusionV, feed, kill, dt;
};

const int STEPS = 100;

// The nine-point form keeps the patterns from lining up with the grid.
__host__ __device__ float laplacian(const float *field, int x, int y, int side)
{
    int west = (x + side - 1) % side, east = (x + 1) % side;
    int south = (y + side - 1) % side, north = (y + 1) % side;
    float edges = field[y * side + west] + field[y * side + east] + field[south * side + x]
        + field[north * side + x];
    float corners = field[south * side + west] + field[south * side + east]
        + field[north * side + west] + field[north * side + east];
    return 0.2f * edges + 0.05f * corners - field[y * side + x];
}

__global__ void react(float *u, float *v, float *uNext, float *vNext, int side, Parameters p)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;

    int cell = y * side + x;
    float rate = u[cell] * v[cell] * v[cell];
    float du = p.diffusionU * laplacian(u, x, y, side) - rate + p.feed * (1.0f - u[cell]);
    float dv = p.diffusionV * laplacian(v, x, y, side) + rate - (p.feed + p.kill) * v[cell];
    uNext[cell] = u[cell] + p.dt * du;
    vNext[cell] = v[cell] + p.dt * dv;
}

int main(int argc, char **argv)
{
    const int side = size_argument(argc, argv), cells = side * side;
    const Parameters p = { 1.0f, 0.5f, 0.055f, 0.062f, 1.0f };
    Array<float> u(cells), v(cells), uOther(cells), vOther(cells);
    Random random(106);
    random.fill(u.host, 0.3f, 0.7f);
    random.fill(v.host, 0.1f, 0.4f);

    dim3 threads(32, 8), blocks(blocks_for(side, 32), blocks_for(side, 8));
    auto reset = [&] {
        u.upload();
        v.upload();
    };
    measure(reset, [&] {
        for (int step = 0; step < STEPS; step += 2) {
            react<<<blocks, threads>>>(u.device, v.device, uOther.device, vOther.device, side, p);
            react<<<blocks, threads>>>(uOther.device, vOther.device, u.device, v.device, side, p);
        }
    });

    // The other pair still holds the last state but one, so the host can repeat the last step.
    for (Array<float> *field : { &u, &v, &uOther, &vOther }) field->download();
    for (size_t cell : sample(cells, 2000)) {
        int x = cell % side, y = cell / side;
        double a = uOther[cell], b = vOther[cell], rate = a * b * b;
        double du = p.diffusionU * laplacian(&uOther[0], x, y, side) - rate + p.feed * (1 - a);
        double dv = p.diffusionV * laplacian(&vOther[0], x, y, side) + rate - (p.feed + p.kill) * b;
        expect("u", cell, u[cell], a + p.dt * du, 2e-6);
        expect("v", cell, v[cell], b + p.dt * dv, 2e-6);
    }
    return report(u, v);
}
