/* The jobs of interfaces.py. interface_jobs.py has them in Python. */

kernel void resample(global const float *x, global float *y, int n)
{
    int i = get_global_id(0);
    if (i >= n) return;
    float place = i * 0.37f, part = place - (int)place;
    y[i] = (1 - part) * x[(int)place] + part * x[(int)place + 1];
}

kernel void chase(global const float *x, global float *y, int n)
{
    int i = get_global_id(0);
    if (i >= n) return;
    int at = i;
    for (int hop = 0; hop < 4; hop++) at = (int)(x[at] * 0.9f);
    y[i] = x[at];
}

kernel void ring_down(global const float *x, global float *y, int n)
{
    int i = get_global_id(0);
    if (i < n) y[i] = exp(x[i] * -0.002f) * cos(x[i] * 0.1f) + sqrt(x[i]);
}

kernel void dilate(global const float *x, global float *y, int n)
{
    int i = get_global_id(0);
    if (i >= n) return;
    float most = 0;
    for (int step = -7; step < 8; step++) most = max(most, x[min(max(i + step, 0), n - 1)]);
    y[i] = most;
}

kernel void scan(global const float *x, global float *y, int n)
{
    local float sums[128];
    int i = get_global_id(0), t = get_local_id(0);
    float sum = i < n ? x[i] : 0;
    for (int level = 0; level < 7; level++) {
        sums[t] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t >= 1 << level) sum += sums[t - (1 << level)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) y[i] = sum;
}
