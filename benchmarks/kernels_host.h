// The host code of kernels.cl and kernels.cu. Arguments: the vectors' length, the matrices' side.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 11 };

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

#define TIME(name, ...)                                        \
    for (int round = 0; round < ROUNDS; round++) {             \
        __VA_ARGS__; /* Keeps the device busy until the next */ \
        API(EventRecord)(start, 0);                            \
        __VA_ARGS__;                                           \
        API(EventRecord)(stop, 0);                             \
        API(EventSynchronize)(stop);                           \
        API(EventElapsedTime)(&times[round], start, stop);     \
    }                                                          \
    qsort(times, ROUNDS, sizeof *times, ascending);            \
    printf("%s %f\n", name, times[ROUNDS / 2]);                \
    DOWNLOAD(z, c, bytes)

int main(int argc, char **argv)
{
    int length = atoi(argv[1]), n = atoi(argv[2]), count = length > n * n ? length : n * n;
    size_t bytes = count * sizeof(float);
    float *x = (float *)malloc(bytes), *y = (float *)malloc(bytes), *z = (float *)malloc(bytes);
    float *a, *b, *c, times[ROUNDS];
    Event start, stop;
    for (int i = 0; i < count; i++) x[i] = rand() / (float)RAND_MAX, y[i] = rand() / (float)RAND_MAX;
    ALLOCATE(a, bytes);
    ALLOCATE(b, bytes);
    ALLOCATE(c, bytes);
    UPLOAD(a, x, bytes);
    UPLOAD(b, y, bytes);
    API(EventCreate)(&start);
    API(EventCreate)(&stop);

    TIME("add", add<<<length / 32, 32>>>(a, b, c));
    for (int i = 0; i < length; i++)
        if (z[i] != x[i] + y[i]) return 1;

    dim3 grid = { n / 16, n / 16 }, block = { 16, 16 };
    TIME("matmul", matmul<<<grid, block>>>(a, b, c, n));
    for (int i = 0; i < n * n; i += 4099) {
        double sum = 0;
        for (int k = 0; k < n; k++) sum += (double)x[i / n * n + k] * y[k * n + i % n];
        if (!(fabs(z[i] - sum) < 1e-4 * sum)) return 1;
    }
    return 0;
}
