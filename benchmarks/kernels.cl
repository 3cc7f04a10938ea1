// Prints the median device time of each kernel in milliseconds. kernels.cu is its twin.
#include <openclc_rt.h>

kernel void add(constant float *a, constant float *b, global float *c)
{
    size_t i = get_global_id(0);
    c[i] = a[i] + b[i];
}

kernel void matmul(global const float *a, global const float *b, global float *c, int n)
{
    int column = get_global_id(0), row = get_global_id(1);
    c[row * n + column] = 0;
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}

#define ALLOCATE(pointer, size) pointer = (float *)oclcMalloc(size)
#define UPLOAD(to, from, size) oclcMemcpy(to, from, size, oclcMemcpyHostToDevice)
#define DOWNLOAD(to, from, size) oclcMemcpy(to, from, size, oclcMemcpyDeviceToHost)
#define API(name) oclc##name
typedef oclcEvent Event;

#include "kernels_host.h"
