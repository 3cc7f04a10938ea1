// Every way to spell a launch.
#include "check.h"
#include <math.h>

kernel void count(global int *total);
kernel void nothing(void) {}

#define LAUNCH(k, ...) k<<<2, 3>>>(__VA_ARGS__)
#define TWICE(statement) statement; statement
#define SPELLED(statement) #statement
#define NAME(suffix) co##suffix

static int *total;
typedef dim3 shape;
dim3 at_file_scope = { 5 };

static int launched(void)
{
    int items;
    FETCH(items, total);
    oclcMemset(total, 0, sizeof items);
    return items;
}

static int next(void)
{
    static int calls;
    return ++calls;
}

int main(void)
{
    total = zeroed(sizeof(int));
    int n = 10, zero = 0;
    count<<<1009>>>(total);
    CHECK(launched() == 1009);
    count<<<100003>>>(total);
    CHECK(launched() == 100003);
    count <<< n >> 1, // a comment, with >>> in it
              n > 5 ? 4 : 2
          >>> (
        total);
    CHECK(launched() == 20);
    count << <2, 2>> > (total);
    CHECK(launched() == 4);
    count<<<ceil(n / 4.0), (size_t)2>>>(total);
    CHECK(launched() == 6);
    count<<<next(), 1, 0, 0>>>(total);
    CHECK(launched() == 1 && next() == 2);
    LAUNCH(count, total);
    LAUNCH(nothing);
    CHECK(launched() == 6);
    TWICE(count<<<2, 5>>>(total));
    CHECK(launched() == 20);
    NAME(unt)<<<7>>>(total);
    CHECK(launched() == 7);
    CHECK(!strcmp(SPELLED(k<<<a, b>>>(c)), "k<<<a, b>>>(c)"));
    CHECK(strlen("count<<<1, 1>>>(x)") == 18); /* count<<<9, 9>>>(total); */
    if (zero) count<<<1>>>(total); else count<<<2>>>(total);
    CHECK(launched() == 2 && count<<<3>>>(total) == 0 && launched() == 3);

    dim3 line = { 4 }, plane = { 3, 2, }, named = { .y = 3 }, later, list[] = { { 2 }, [1] = { 2, 2 } };
    const shape alias = { 2 };
    later.x = 3;
    count<<<line, 8>>>(total);
    CHECK(launched() == 32);
    count<<<plane, named>>>(total);
    CHECK(launched() == 18);
    count<<<later, alias>>>(total);
    CHECK(launched() == 6);
    count<<<list[0], list[1]>>>(total);
    CHECK(launched() == 8);
    count<<<(dim3){ 2, 3 }, dim3(2, 2)>>>(total);
    CHECK(launched() == 24);
    count<<<(dim3){ 101, 7, 11 }>>>(total);
    CHECK(launched() == 7777);
    count<<<at_file_scope>>>(total);
    CHECK(launched() == 5);

    dim3 grid = { 4, 0, 0 }, block = { 2, 0, 0 }, computed = { 4, zero };
    count<<<grid, block>>>(total);
    CHECK(launched() == 8);
    count<<<computed, line>>>(total);
    count<<<zero, 32>>>(total);
    count<<<zero>>>(total);
    CHECK(launched() == 0);
    puts("ok");
}

kernel void count(global int *total) { atomic_inc(total); }
