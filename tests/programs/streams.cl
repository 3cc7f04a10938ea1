// Streams, events, pinned memory, and launches from several threads.
#include "check.h"
#include <pthread.h>

kernel void slow_add(global uint *x, uint value, int rounds)
{
    uint noise = get_global_id(0);
    for (int i = 0; i < rounds; i++) noise = noise * noise + 12345;
    x[get_global_id(0)] = x[get_global_id(0)] * 10 + value + (noise == 0xDEADBEEF && rounds == 3);
}

kernel void add(global uint *x, uint value) { x[0] += value; }

enum { THREADS = 4, LAUNCHES = 500, SLOW = 3000000 };

static void *work(void *index)
{
    uint *own = zeroed(sizeof(uint)), got, value = (uintptr_t)index + 1;
    oclcStream stream = 0;
    if (value % 2) oclcStreamCreate(&stream);
    for (int i = 0; i < LAUNCHES; i++) add<<<1, 1, 0, stream>>>(own, value);
    FETCH(got, own);
    CHECK(got == LAUNCHES * value && oclcStreamDestroy(stream) == 0);
    return NULL;
}

int main(void)
{
    oclcStream first, second;
    oclcEvent start, done;
    uint *x = zeroed(sizeof(uint)), *pinned = oclcMallocHost(2 * sizeof(uint)), got, pageable = 1;
    float milliseconds;
    oclcStreamCreate(&first);
    oclcStreamCreate(&second);
    oclcEventCreate(&start);
    oclcEventCreate(&done);

    oclcMemcpyAsync(x, &pageable, sizeof(uint), oclcMemcpyHostToDevice, first);
    pageable = 9; // Safe, as the copy of ordinary memory is done.
    oclcEventRecord(start, first);
    slow_add<<<1, 1, 0, first>>>(x, 2, SLOW);
    oclcEventRecord(done, first);
    oclcStreamWaitEvent(second, done);
    slow_add<<<1, 1, 0, second>>>(x, 3, 0);
    oclcMemcpyAsync(pinned + 1, x, sizeof(uint), oclcMemcpyDeviceToHost, second);
    oclcStreamSynchronize(second);
    CHECK(pinned[1] == 123);
    oclcEventElapsedTime(&milliseconds, start, done);
    CHECK(milliseconds > 0.5 && milliseconds < 60000);

    // The default stream waits for the others, and they for it.
    slow_add<<<1, 1, 0, first>>>(x, 4, SLOW);
    slow_add<<<1, 1>>>(x, 5, SLOW);
    slow_add<<<1, 1, 0, second>>>(x, 6, SLOW);
    oclcStreamDestroy(second);
    FETCH(got, x);
    CHECK(got == 123456);

    // The host cannot get far ahead, where each waiting launch would hold memory.
    int is_done;
    slow_add<<<1, 1>>>(x, 0, 30 * SLOW);
    oclcEventRecord(done, 0);
    for (int i = 0; i < 4200; i++) add<<<1, 1>>>(x, 1);
    CHECK(oclcEventQuery(done, &is_done) == 0 && is_done);
    CHECK(oclcFreeHost(pinned) == 0 && oclcEventDestroy(start) == 0 && oclcEventDestroy(done) == 0);

    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    puts("ok");
}
