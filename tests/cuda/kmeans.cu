// Managed memory, float and double atomics, CAS loops and a carved-up extern __shared__ buffer.
#include <cfloat>
#include <cstdio>
#include <cstring>

enum { POINTS = 1500, DIMS = 3, CLUSTERS = 5, THREADS = 128 };

struct Model {
    float centre[CLUSTERS][DIMS];
    float sum[CLUSTERS][DIMS];
    int size[CLUSTERS], moved, unused;  // no padding, so models compare with memcmp
    float radius;
    double inertia, norms;
};

__host__ __device__ int nearest(const float *p, const float (*centre)[DIMS], float &best) {
    int which = 0;
    best = FLT_MAX;
    for (int c = 0; c < CLUSTERS; ++c) {
        float d = 0;
        for (int k = 0; k < DIMS; ++k) d += (p[k] - centre[c][k]) * (p[k] - centre[c][k]);
        if (d < best) best = d, which = c;
    }
    return which;
}

__device__ void atomicMaxFloat(float *where, float v) {
    int *bits = reinterpret_cast<int *>(where), seen = 0, guess;
    do {
        guess = seen;
        seen = atomicCAS(bits, guess, __float_as_int(fmaxf(v, __int_as_float(guess))));
    } while (seen != guess);
}

__device__ void casAdd(double *where, double v) {
    unsigned long long *bits = (unsigned long long *)where, guess = 0;
    while (true) {
        unsigned long long next = __double_as_longlong(__longlong_as_double(guess) + v);
        unsigned long long seen = atomicCAS(bits, guess, next);
        if (seen == guess) break;
        guess = seen;
    }
}

__global__ void assign(const float *points, int *label, Model *m) {
    extern __shared__ double pool[];
    double *inertia = pool, *norms = pool + 1;
    float *sum = (float *)&pool[2], *radius = sum + CLUSTERS * DIMS;
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    if (t < CLUSTERS * DIMS) sum[t] = 0;
    if (t == 0) *inertia = *norms = *radius = 0;
    __syncthreads();
    bool moved = false;
    if (i < POINTS) {
        float d;
        const float *p = points + i * DIMS;
        const int c = nearest(p, m->centre, d);
        moved = label[i] != c;
        label[i] = c;
        for (int k = 0; k < DIMS; ++k) atomicAdd(&sum[c * DIMS + k], p[k]);
        atomicAdd(&m->size[c], 1);
        atomicAdd(inertia, double(d));
        casAdd(norms, p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
        atomicMaxFloat(radius, d);
    }
    const int count = __syncthreads_count(moved);
    if (t < CLUSTERS * DIMS) atomicAdd(&m->sum[t / DIMS][t % DIMS], sum[t]);
    if (t != 0) return;
    atomicAdd(&m->moved, count);
    atomicAdd(&m->inertia, *inertia);
    casAdd(&m->norms, *norms);
    atomicMaxFloat(&m->radius, *radius);
}

int main() {
    float *points;
    int *label, previous[POINTS] = {}, bad = 0;
    Model *m, ref = {};
    cudaMallocManaged(&points, POINTS * DIMS * sizeof(float));
    cudaMallocManaged(&label, sizeof previous);
    cudaMallocManaged(&m, sizeof(Model));
    memset(label, 0, sizeof previous);
    // Whole-number points and centres make every sum exact in any order.
    for (unsigned i = 0, s = 1; i < POINTS * DIMS; ++i)
        points[i] = float(((s = s * 134775813u + 1) >> 26) + i / DIMS % 4 * 20);
    memcpy(ref.centre, points, sizeof ref.centre);

    const size_t shared = 2 * sizeof(double) + (CLUSTERS * DIMS + 1) * sizeof(float);
    for (int pass = 0; pass < 4 && !bad; ++pass) {
        *m = ref;
        assign<<<(POINTS + THREADS - 1) / THREADS, THREADS, shared>>>(points, label, m);
        cudaDeviceSynchronize();
        for (int i = 0; i < POINTS; ++i) {
            float d, *p = &points[i * DIMS];
            const int c = nearest(p, ref.centre, d);
            for (int k = 0; k < DIMS; ++k) ref.sum[c][k] += p[k], ref.norms += p[k] * p[k];
            ref.size[c]++;
            ref.moved += previous[i] != c;
            ref.inertia += d;
            if (d > ref.radius) ref.radius = d;
            bad += label[i] != (previous[i] = c);
        }
        bad += memcmp(m, &ref, sizeof ref) != 0;
        printf("moved %4d, inertia %.0f, radius %.0f\n", m->moved, m->inertia, m->radius);
        ref = Model();
        for (int c = 0; c < CLUSTERS; ++c)
            for (int k = 0; k < DIMS && m->size[c]; ++k)
                ref.centre[c][k] = int(m->sum[c][k]) / m->size[c];
    }
    cudaFree(points);
    cudaFree(label);
    cudaFree(m);
    puts(bad ? "WRONG" : "ok");
    return bad != 0;
}
