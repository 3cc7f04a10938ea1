// Heat along a ring, of which each rank holds an arc:
//     openclc examples/mpi/halo.cl -ccbin mpicc -o halo && mpirun -n 2 ./halo
#include <math.h>
#include <mpi.h>
#include <openclc_rt.h>
#include <stdio.h>

enum { CELLS = 256, STEPS = 50, WAVES = 3 };
#define RATE 0.25f

// Each array has a neighbour's cell at either end.
kernel void diffuse(global const float *now, global float *next)
{
    size_t i = get_global_id(0) + 1;
    next[i] = now[i] + RATE * (now[i - 1] - 2 * now[i] + now[i + 1]);
}

static void shift(const float *edge, int to, float *halo, int from)
{
    float cell;
    oclcMemcpy(&cell, edge, sizeof cell, oclcMemcpyDeviceToHost);
    MPI_Sendrecv_replace(&cell, 1, MPI_FLOAT, to, 0, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    oclcMemcpy(halo, &cell, sizeof cell, oclcMemcpyHostToDevice);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;

    float start[CELLS], end[CELLS];
    double angle = 2 * acos(-1) * WAVES / (CELLS * ranks);
    for (int i = 0; i < CELLS; i++) start[i] = sin(angle * (rank * CELLS + i));

    // No device is named: the ranks on a machine take its best devices in turn.
    float *now = oclcMalloc((CELLS + 2) * sizeof *now), *next = oclcMalloc((CELLS + 2) * sizeof *now);
    oclcMemcpy(now + 1, start, sizeof start, oclcMemcpyHostToDevice);
    for (int step = 0; step < STEPS; step++) {
        shift(now + 1, left, now + CELLS + 1, right);
        shift(now + CELLS, right, now, left);
        diffuse<<<CELLS>>>(now, next);
        float *before = now;
        now = next;
        next = before;
    }
    oclcMemcpy(end, now + 1, sizeof end, oclcMemcpyDeviceToHost);

    // A sine keeps its shape, and fades by a known factor at each step.
    double fading = pow(1 - 2 * RATE * (1 - cos(angle)), STEPS);
    int is_right = 1;
    for (int i = 0; i < CELLS; i++) is_right &= fabs(end[i] - fading * start[i]) < 1e-5;
    MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (rank == 0) printf("%s on %d ranks\n", is_right ? "Passed" : "Failed", ranks);
    MPI_Finalize();
    return !is_right;
}
