// Names that mean something else on the other side.
#define _GNU_SOURCE
#include "check.h"
#include <sched.h>

// The host's own, and nothing to the kernels that reuse their names.
static FILE *n;
static char *scale = "host";
static void i(void) { n = stdout; }
typedef struct { float x, y, z; } float3;
struct settings { int local, global, kernel; };
static int half(int constant) { return constant / 2; }
int kernel(int private) { return private + 1; }

// A helper with a built-in's name is the one that runs.
static int clamp(int x, int low, int high) { return 1000 + x + low + high; }

kernel void remove(global int *out, int n, int scale)
{
    int i = get_global_id(0);
    out[i] = clamp(n, scale, 0);
}

kernel void dot(global int *out) { out[1] = dot((float2)(1, 2), (float2)(3, 4)); }
kernel void lambda(global int *in, int grid, int self, int class) { in[2] = grid + self + class; }

#ifdef __linux__
kernel void on_this_system(global int *out) { out[3] = 1; }
#else
kernel void on_this_system(global int *out) { out[3] = 2; }
#endif

#ifdef __OPENCL_VERSION__
kernel void hidden_from_host(global int *out) { out[4] = 4; }
#endif

#define OPERATION(name, op) \
    kernel void name##_kernel(global int *out) { out[5] = out[5] op 6; } \
    static void name(int *out) { name##_kernel<<<1>>>(out); }
OPERATION(plus, +)
OPERATION(times, *)

int main(void)
{
    struct settings local = { 1, 2, 3 };
    int got[6], *global = zeroed(sizeof got);
    i();
    remove<<<1>>>(global, local.global, half(kernel(5)));
    dot<<<1>>>(global);
    lambda<<<1>>>(global, 1, 2, 3);
    on_this_system<<<1>>>(global);
    hidden_from_host<<<1>>>(global);
    plus(global);
    times(global);
    FETCH(got, global);
    CHECK(got[0] == 1005 && got[1] == 11 && got[2] == 6 && got[4] == 4 && got[5] == 36);
#ifdef __linux__
    CHECK(got[3] == 1 && sched_getcpu() >= 0);
#endif
    CHECK(sizeof(float3) == 12 && *scale == 'h' && remove("no such file"));
    fputs("ok\n", n);
}
