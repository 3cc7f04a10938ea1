// The cost of a launch from C, beside hand-written OpenCL calls with a context of their own.
// Every argument changes from each launch to the next. openclc run benchmarks/launch.cl
#include <openclc_rt.h>
#include <stdio.h>
#include <time.h>

kernel void add(global const float *a, global const float *b, global float *c, int n)
{
    int i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}

static const char *source = "kernel void add(global const float *a, global const float *b,"
                            "global float *c, int n)"
                            "{ int i = get_global_id(0); if (i < n) c[i] = a[i] + b[i]; }";

enum { LAUNCHES = 500, ROUNDS = 201, ITEMS = 256, ARRAYS = 4 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times)
{
    qsort(times, ROUNDS, sizeof *times, ascending);
    return times[ROUNDS / 2] / LAUNCHES;
}

int main(void)
{
    cl_device_id device = oclcDevice();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CL_CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL))
    cl_kernel by_hand = clCreateKernel(program, "add", NULL);
    cl_mem buffers[ARRAYS];
    float *arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, ITEMS * sizeof(float), NULL, NULL);
        arrays[i] = oclcMalloc(ITEMS * sizeof(float));
    }

    static double raw[2][ROUNDS], ours[2][ROUNDS];
    const size_t items = ITEMS;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < LAUNCHES; i++) {
            int n = i % ITEMS;
            for (int k = 0; k < 3; k++) clSetKernelArg(by_hand, k, sizeof(cl_mem), &buffers[(i + k) % ARRAYS]);
            clSetKernelArg(by_hand, 3, sizeof n, &n);
            CL_CHECK(clEnqueueNDRangeKernel(queue, by_hand, 1, NULL, &items, &items, 0, NULL, NULL))
        }
        raw[0][round] = now() - start;
        clFinish(queue);
        raw[1][round] = now() - start;

        start = now();
        for (int i = 0; i < LAUNCHES; i++)
            add<<<1, ITEMS>>>(arrays[i % ARRAYS], arrays[(i + 1) % ARRAYS], arrays[(i + 2) % ARRAYS], i % ITEMS);
        ours[0][round] = now() - start;
        oclcDeviceSynchronize();
        ours[1][round] = now() - start;
    }
    printf("%s, microseconds a launch\n", oclcDeviceName());
    for (int i = 0; i < 2; i++)
        printf("  %-14s by hand %.2f, openclc %.2f (%+.0f%%)\n", i ? "until done:" : "to enqueue:",
               median(raw[i]), median(ours[i]), 100 * (median(ours[i]) / median(raw[i]) - 1));
}
