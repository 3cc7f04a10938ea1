/* Plain C, for any compiler: it needs only the library and its header. */
#include <stdio.h>

#include "kernels.h"

int main(void)
{
    enum { N = 64 };
    float x[N] = { 0 };
    Scale scale = { 2 * RADIUS + 1, 0 };
    float *in = (float *)oclcMalloc(sizeof x), *out = (float *)oclcMalloc(sizeof x);
    int width = 0;

    x[N / 2] = 1;
    oclcMemcpy(in, x, sizeof x, oclcMemcpyHostToDevice);
    launch_smooth(oclcOver(N), in, out, N, scale);
    oclcMemcpy(x, out, sizeof x, oclcMemcpyDeviceToHost);

    for (int i = 0; i < N; i++) width += x[i] > 0.5f;
    if (width != 2 * RADIUS + 1) return 1;
    printf("Passed: a spike spreads over %d elements\n", width);
}
