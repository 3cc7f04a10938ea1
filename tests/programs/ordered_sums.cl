/* A work-item's sum keeps its order, also in a block that fills no vector. */
#include "check.h"

kernel void subtract(global const float *x, global float *rest, int n)
{
    size_t i = get_global_id(0);
    float sum = rest[i];
    for (size_t k = 0; k < n; k++) sum -= x[i * n + k];
    rest[i] = sum;
}

int main(void)
{
    enum { ROWS = 3, N = 64 };
    float x[ROWS * N], got[ROWS], *rest = zeroed(sizeof got);
    for (int i = 0; i < ROWS * N; i++) x[i] = 1.0f / (i + 1);
    subtract<<<ROWS, 1>>>(to_device(x, sizeof x), rest, N);
    FETCH(got, rest);
    for (int i = 0; i < ROWS; i++) {
        float sum = 0;
        for (int k = 0; k < N; k++) sum -= x[i * N + k];
        CHECK(got[i] == sum);
    }
    puts("ok");
}
