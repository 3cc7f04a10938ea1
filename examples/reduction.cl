// The sum of a long array, by a tree in local memory: openclc run examples/reduction.cl
#include <math.h>
#include <openclc_rt.h>
#include <stdio.h>

enum { GROUPS = 64, BLOCK = 128 }; // The tree needs a block that is a power of two.

kernel void sum_by_group(global const float *x, int n, global float *sums)
{
    local float partial[BLOCK];
    int own = get_local_id(0);

    // Striding by the whole grid takes any n, and keeps neighbours' reads adjacent.
    float total = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) total += x[i];
    partial[own] = total;

    for (int gap = BLOCK / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < gap) partial[own] += partial[own + gap];
    }
    if (own == 0) sums[get_group_id(0)] = partial[0];
}

int main(void)
{
    // The series 1 + 1/4 + 1/9 + ..., whose later terms a running float total would drop.
    enum { N = 100000 };
    static float terms[N];
    double expected = 0;
    for (int i = 0; i < N; i++) {
        terms[i] = 1 / pow(i + 1, 2);
        expected += terms[i];
    }

    float *x = oclcMalloc(sizeof terms);
    float *sums = oclcMalloc(GROUPS * sizeof(float)), *total = oclcMalloc(sizeof(float));
    oclcMemcpy(x, terms, sizeof terms, oclcMemcpyHostToDevice);

    // Groups cannot wait for each other, so a second launch adds up their sums.
    sum_by_group<<<GROUPS, BLOCK>>>(x, N, sums);
    sum_by_group<<<1, BLOCK>>>(sums, GROUPS, total);

    float found;
    oclcMemcpy(&found, total, sizeof found, oclcMemcpyDeviceToHost);
    oclcFree(x);
    oclcFree(sums);
    oclcFree(total);

    int is_right = fabs(found - expected) < 1e-6 * expected;
    printf("%s on %s: the sum is %.6f\n", is_right ? "Passed" : "Failed", oclcDeviceName(), found);
    return !is_right;
}
