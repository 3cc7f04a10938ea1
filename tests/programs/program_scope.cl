// flags: -cl-std=CL2.0
// Kernels share a program-scope variable.
#include "check.h"

global int counter = 5;

kernel void bump(int by) { counter += by; }
kernel void report(global int *out) { *out = counter; }

int main(void)
{
    int got, *out = oclcMalloc(sizeof got);
    bump<<<1>>>(10);
    bump<<<1>>>(100);
    report<<<1>>>(out);
    FETCH(got, out);
    CHECK(got == 115);
    puts("ok");
}
