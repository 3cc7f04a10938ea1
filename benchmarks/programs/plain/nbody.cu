// One time step of the given number of gravitating bodies, by direct summation.
// sizes: gpu 4096 70000, cpu 6144 30000
#include "../timing.h"

#define SOFTENING 0.01f // Squared length; it also makes a body's pull on itself zero.

struct Body {
    float x, y, z;
    float vx, vy, vz;
    float mass;
};

__global__ void kick(Body *bodies, int n, float dt)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float ax = 0.0f, ay = 0.0f, az = 0.0f;
        for (int j = 0; j < n; j++) {
            float dx = bodies[j].x - bodies[i].x;
            float dy = bodies[j].y - bodies[i].y;
            float dz = bodies[j].z - bodies[i].z;
            float r2 = dx * dx + dy * dy + dz * dz + SOFTENING;
            float pull = bodies[j].mass / (r2 * sqrtf(r2));
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        bodies[i].vx += dt * ax;
        bodies[i].vy += dt * ay;
        bodies[i].vz += dt * az;
    }
}

__global__ void drift(Body *bodies, int n, float dt)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        bodies[i].x += dt * bodies[i].vx;
        bodies[i].y += dt * bodies[i].vy;
        bodies[i].z += dt * bodies[i].vz;
    }
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv);
    const float dt = 0.01f;
    Array<Body> bodies(n);
    Random random(13);
    for (Body &body : bodies.host) {
        body.x = random.uniform();
        body.y = random.uniform();
        body.z = random.uniform();
        body.mass = (0.5f + random.uniform()) / n;
    }
    const std::vector<Body> start = bodies.host;

    auto launch = [&] {
        kick<<<blocks_for(n, 256), 256>>>(bodies.device, n, dt);
        drift<<<blocks_for(n, 256), 256>>>(bodies.device, n, dt);
    };
    measure([&] { bodies.upload(); }, launch);

    bodies.download();
    for (size_t i : sample(n, 50)) {
        double ax = 0, ay = 0, az = 0;
        for (const Body &other : start) {
            double dx = other.x - start[i].x, dy = other.y - start[i].y, dz = other.z - start[i].z;
            double r2 = dx * dx + dy * dy + dz * dz + SOFTENING;
            double pull = other.mass / (r2 * sqrt(r2));
            ax += pull * dx, ay += pull * dy, az += pull * dz;
        }
        expect("vx", i, bodies[i].vx, dt * ax, 1e-3 * dt);
        expect("vy", i, bodies[i].vy, dt * ay, 1e-3 * dt);
        expect("vz", i, bodies[i].vz, dt * az, 1e-3 * dt);
        expect("x", i, bodies[i].x, start[i].x + dt * dt * ax, 1e-6);
        expect("y", i, bodies[i].y, start[i].y + dt * dt * ay, 1e-6);
        expect("z", i, bodies[i].z, start[i].z + dt * dt * az, 1e-6);
    }
    return report(bodies);
}
