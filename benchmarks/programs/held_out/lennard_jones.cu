// Lennard-Jones forces and energies of the given number of atoms in a periodic box.
// sizes: gpu 2048 50000, cpu 700 4096
#include "../timing.h"

const double DENSITY = 0.8, CUTOFF = 2.5;

struct Vec3 {
    double x, y, z;
};

__global__ void compute_forces(const Vec3 *pos, Vec3 *force, double *energy, int natoms, double box)
{
    int i = blockDim.x * blockIdx.x + threadIdx.x;
    if (i >= natoms) return;

    force[i].x = force[i].y = force[i].z = 0.0;
    energy[i] = 0.0;
    for (int j = 0; j < natoms; j++) {
        if (j == i) continue;
        double dx = pos[i].x - pos[j].x, dy = pos[i].y - pos[j].y, dz = pos[i].z - pos[j].z;
        // Only the nearest image can lie within the cutoff.
        dx -= box * rint(dx / box);
        dy -= box * rint(dy / box);
        dz -= box * rint(dz / box);
        double r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < CUTOFF * CUTOFF) {
            double inv6 = 1.0 / (r2 * r2 * r2);
            double scale = 24.0 * inv6 * (2.0 * inv6 - 1.0) / r2;
            force[i].x += scale * dx;
            force[i].y += scale * dy;
            force[i].z += scale * dz;
            energy[i] += 2.0 * inv6 * (inv6 - 1.0); // The other half belongs to atom j.
        }
    }
}

int main(int argc, char **argv)
{
    const int natoms = size_argument(argc, argv), per_side = ceil(cbrt(natoms) - 1e-9);
    const double box = cbrt(natoms / DENSITY), spacing = box / per_side;
    Array<Vec3> pos(natoms), force(natoms);
    Array<double> energy(natoms);

    // A shaken lattice, because atoms placed at random would overlap.
    Random random(109);
    auto place = [&](int site) { return (site % per_side + 0.2 * random.uniform()) * spacing; };
    for (int i = 0; i < natoms; i++)
        pos[i] = { place(i), place(i / per_side), place(i / per_side / per_side) };
    pos.upload();

    measure([] {},
            [&] {
                compute_forces<<<blocks_for(natoms, 128), 128>>>(pos.device, force.device,
                                                                 energy.device, natoms, box);
            });

    force.download();
    energy.download();
    auto wrap = [&](double d) { return d > box / 2 ? d - box : d < -box / 2 ? d + box : d; };
    for (size_t i : sample(natoms, 100)) {
        double fx = 0, fy = 0, fz = 0, potential = 0;
        for (int j = 0; j < natoms; j++) {
            double dx = wrap(pos[i].x - pos[j].x), dy = wrap(pos[i].y - pos[j].y);
            double dz = wrap(pos[i].z - pos[j].z), r2 = dx * dx + dy * dy + dz * dz;
            if (j == (int)i || r2 >= CUTOFF * CUTOFF) continue;
            double scale = 48 * pow(r2, -7) - 24 * pow(r2, -4);
            fx += scale * dx;
            fy += scale * dy;
            fz += scale * dz;
            potential += 2 * (pow(r2, -6) - pow(r2, -3));
        }
        expect("force x", i, force[i].x, fx, 1e-8);
        expect("force y", i, force[i].y, fy, 1e-8);
        expect("force z", i, force[i].z, fz, 1e-8);
        expect("energy", i, energy[i], potential, 1e-8);
    }
    return report(force, energy);
}
