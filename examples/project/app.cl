// A program with a kernel of its own.
#include <openclc_rt.h>
#include <stdio.h>

#include "window.h"

kernel void measure(global int *width) { *width = 2 * RADIUS + 1; }

int main(void)
{
    int width, *on_device = oclcMalloc(sizeof width);
    measure<<<1>>>(on_device);
    oclcMemcpy(&width, on_device, sizeof width, oclcMemcpyDeviceToHost);
    if (width != 2 * RADIUS + 1) return 1;
    printf("Passed: the window has %d elements\n", width);
}
