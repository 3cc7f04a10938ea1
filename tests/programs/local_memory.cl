// Local parameters: one takes the launch's bytes, and several take an argument each.
#include "check.h"

kernel void reverse(global int *x, local int *scratch)
{
    int lane = get_local_id(0);
    scratch[lane] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = scratch[get_local_size(0) - 1 - lane];
}

__attribute__((reqd_work_group_size(2 * 4, 1, 1))) kernel void rotate_both(local int *a, global int *x, local long *b)
{
    local int own[8];
    int lane = get_local_id(0);
    a[lane] = own[lane] = x[lane];
    b[lane] = 10 * x[lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[lane] = a[(lane + 1) % 8] + b[(lane + 2) % 8] + 100 * own[0];
}

int main(void)
{
    int host[8] = { 0, 1, 2, 3, 4, 5, 6, 7 }, *x = to_device(host, sizeof host);
    reverse<<<2, 4, 4 * sizeof(int)>>>(x);
    rotate_both<<<1, 8>>>(oclcLocal(8 * sizeof(int)), x, oclcLocal(8 * sizeof(long)));
    FETCH(host, x);
    CHECK(host[0] == 312 && host[3] == 367 && host[7] == 323);
    puts("ok");
}
