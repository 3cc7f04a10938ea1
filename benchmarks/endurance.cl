// Whether memory stays flat over a million launches and 100,000 allocations, from C.
// Each row has the resident MiB after each fifth of its work, and no row ever waits for the device.
#include <openclc_rt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

kernel void add(global int *x, int by, int n)
{
    int i = get_global_id(0);
    if (i < n) x[i] += by;
}

kernel void slow(global volatile int *x)
{
    for (int i = 0; i < 20000; i++) x[0] = i;
}

kernel void asserting(global int *x) { assert(x[0] != -1); }

static int *x;

static void launches(int step) { add<<<1, 64>>>(x, step % 2, step % 64); }
static void launches_that_outrun_the_device(int step) { slow<<<1>>>(x + step % 2); }
static void launches_that_assert(int step) { asserting<<<1>>>(x + step % 2); }

static void allocations(int step)
{
    size_t bytes = sizeof(int) * (1 + rand() % 50000);
    int *own = oclcMalloc(bytes);
    oclcMemset(own, 0, bytes);
    add<<<1, 1>>>(own, step, 1);
    oclcFree(own);
}

static void streams_and_events(int step)
{
    oclcStream stream;
    oclcEvent event;
    oclcStreamCreate(&stream);
    oclcEventCreate(&event);
    add<<<1, 64, 0, stream>>>(x, step % 2, 64);
    oclcEventRecord(event, stream);
    oclcEventDestroy(event);
    oclcStreamDestroy(stream);
}

static double resident_mib(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1) exit(1);
    fclose(file);
    return pages * sysconf(_SC_PAGE_SIZE) / 1048576.0;
}

static void endure(const char *name, void (*action)(int), int count)
{
    printf("%-32s%9d ", name, count);
    for (int step = 0; step < count; step++) {
        action(step);
        if ((step + 1) % (count / 5) == 0) printf(" %7.1f", resident_mib());
    }
    oclcDeviceSynchronize();
    puts("");
}

int main(int argc, char **argv)
{
    int most = argc > 1 ? atoi(argv[1]) : 1000000;
    x = oclcMalloc(4096);
    oclcMemset(x, 0, 4096);
    puts(oclcDeviceName());
    endure("launches", launches, most);
    endure("launches that outrun the device", launches_that_outrun_the_device, most);
    endure("launches that assert", launches_that_assert, most);
    endure("allocations", allocations, most / 10);
    endure("streams and events", streams_and_events, most / 10);
    oclcFree(x);
}
