// A work-item's accesses to one address keep their order. PoCL's vectoriser would swap these.
#include "check.h"

kernel void two_pointers(global int *p, global int *q, int shift)
{
    size_t i = get_global_id(0);
    p[2 * i + 1] = 5;
    p[2 * i] = q[2 * i + 1] + 1;
}

kernel void one_pointer(global int *p, global int *q, int shift)
{
    size_t i = get_global_id(0);
    p[2 * i + 1] = 5;
    p[2 * i] = p[2 * i + shift] + 1;
}

kernel void two_stores(global int *p, global int *q, int shift)
{
    size_t i = get_global_id(0);
    p[2 * i] = 3;
    q[2 * i] = 6;
    p[2 * i + 1] = 5;
}

void store(global int *p, size_t i) { p[i] = 5; }

kernel void in_a_helper(global int *p, global int *q, int shift)
{
    size_t i = get_global_id(0);
    store(p, 2 * i + 1);
    p[2 * i] = q[2 * i + 1] + 1;
}

kernel void after_a_barrier(global int *p, global int *q, int shift)
{
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[2 * get_global_id(0) + 1] = 5;
    p[2 * get_global_id(0)] = q[2 * get_global_id(0) + 1] + 1;
}

kernel void verbatim(global int *p, global int *q, int shift)
{
    __typeof__(get_global_id(0)) i = get_global_id(0);
    p[2 * i + 1] = 5;
    p[2 * i] = q[2 * i + 1] + 1;
}

kernel void verbatim_with_barrier(global int *p, global int *q, int shift)
{
    barrier(CLK_GLOBAL_MEM_FENCE);
    __typeof__(get_global_id(0)) i = get_global_id(0);
    p[2 * i + 1] = 5;
    p[2 * i] = q[2 * i + 1] + 1;
}

enum { N = 1024 };
static int got[2 * N];

#define EXPECT_SIX(k) \
    oclcMemset(p, 0, sizeof got); \
    k<<<N / 256, 256>>>(p, p, 1); \
    FETCH(got, p); \
    for (int i = 0; i < N; i++) CHECK(#k && got[2 * i] == 6 && got[2 * i + 1] == 5)

int main(void)
{
    int *p = oclcMalloc(sizeof got);
    EXPECT_SIX(two_pointers);
    EXPECT_SIX(one_pointer);
    EXPECT_SIX(two_stores);
    EXPECT_SIX(in_a_helper);
    EXPECT_SIX(after_a_barrier);
    EXPECT_SIX(verbatim);
    EXPECT_SIX(verbatim_with_barrier);
    puts("ok");
}
