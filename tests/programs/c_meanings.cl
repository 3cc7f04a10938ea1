// flags: -Wconversion
// C that means something else in OpenCL C, or to LLVM's SPIR-V back end, keeps C's meaning.
#include "check.h"

typedef global int *Ints;
typedef const Ints FixedInts;
typedef struct { int id; dim3 grid; struct { dim3 block[2]; } inner; } Plan;

static unsigned long long hash(long unsigned long x) { return (x * 0x9E3779B97F4A7C15ULL) >> 58; }

static int near(int x)
{
    static const int_fast16_t radius[] = { 5 };
    return (abs(x) - (int)radius[0] < 0) > 0;
}

kernel void wide(global unsigned long long *out, long long n, global char *name)
{
    out[get_global_id(0)] = hash((unsigned long long)n) + (unsigned long long)near(-2);
    name[0] = __func__[sizeof __func__ - 2];
}

kernel void rows(FixedInts out)
{
    global int *halves[2] = { out, out + 2 };
    halves[0][get_global_id(0)] = 1;
    halves[1][get_global_id(0)] = 2;
}

int main(void)
{
    unsigned long long got[2], *out = oclcMalloc(sizeof got);
    int8_t letter, *name = oclcMalloc(1);
    size_t two = 2;
    wide<<<two>>>(out, 123456789, name);
    FETCH(got, out);
    FETCH(letter, name);
    CHECK(got[0] == hash(123456789) + (unsigned)near(-2) && got[1] == got[0] && letter == 'e');

    typedef dim3 Shape;
    Shape shape = { 4 };
    Plan plan = { 7, { 2 }, .inner = { { { 1 }, { .y = 3 } } } };
    int cells[4], *device = zeroed(sizeof cells);
    rows<<<plan.grid, 1, two>>>(device);
    FETCH(cells, device);
    CHECK(cells[0] == 1 && cells[1] == 1 && cells[2] == 2 && cells[3] == 2);
    CHECK(shape.y == 1 && plan.inner.block[1].x == 1 && ((float2)(-1.5f)).y == -1.5f);
    puts("ok");
}
