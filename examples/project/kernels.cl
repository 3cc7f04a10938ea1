// One file for a C library, its header and a Python module.
#include "window.h"

typedef struct {
    float gain, bias;
} Scale;

// The scaled mean of each element's neighbours. Past either end, the end repeats.
kernel void smooth(global const float *in, global float *out, int n, Scale scale)
{
    int i = get_global_id(0);
    float sum = 0;
    for (int j = i - RADIUS; j <= i + RADIUS; j++) sum += in[clamp(j, 0, n - 1)];
    out[i] = scale.gain * sum / (2 * RADIUS + 1) + scale.bias;
}
