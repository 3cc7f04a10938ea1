// The smallest whole program: openclc run examples/vec_add.cl
#include <openclc_rt.h>
#include <stdio.h>

kernel void add(global const float *a, global const float *b, global float *sum)
{
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}

int main(void)
{
    enum { N = 1000 };
    float x[N], y[N];
    for (int i = 0; i < N; i++) x[i] = i;

    float *in = oclcMalloc(sizeof x), *out = oclcMalloc(sizeof y);
    oclcMemcpy(in, x, sizeof x, oclcMemcpyHostToDevice);
    add<<<N>>>(in, in, out);
    oclcMemcpy(y, out, sizeof y, oclcMemcpyDeviceToHost);

    for (int i = 0; i < N; i++)
        if (y[i] != 2 * x[i]) return 1;
    printf("Passed on %s\n", oclcDeviceName());
}
