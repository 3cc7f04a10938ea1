// `constant` parameters far larger than constant memory, beside real constant tables.
#include "check.h"

typedef constant int *Table;
constant int small[] = { 1, 2, 3, 4 };

int last_of(Table values, int count) { return values[count - 1]; }
constant int *end_of(constant int *values, int count) { return values + count; }

kernel void ends(constant int *big, int count, global int *out)
{
    constant int *end = end_of(big, count);
    Table same = big;
    out[0] = last_of(same, count) + last_of(small, 4) + end[-2];
    out[1] = ((constant int2 *)big)[count / 2 - 1].y + vload2(0, end - 2).x;
}

// One variable points into both, so this parameter stays in constant memory.
kernel void either(constant int *given, int use_own, global int *out)
{
    constant int *chosen = use_own ? small : given;
    out[2] = chosen[1];
}

enum { COUNT = 1 << 21 };
static int host[COUNT];

int main(void)
{
    for (int i = 0; i < COUNT; i++) host[i] = i;
    int got[3], *out = oclcMalloc(sizeof got);
    ends<<<1>>>(to_device(host, sizeof host), COUNT, out);
    either<<<1>>>((int *)to_device(host, 64) + 5, 0, out);
    FETCH(got, out);
    CHECK(got[0] == 2 * COUNT + 1 && got[1] == 2 * COUNT - 3 && got[2] == 6);
    puts("ok");
}
