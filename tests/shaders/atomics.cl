// C11's atomics, on 64 work-items in blocks of 16. The test knows what each must leave.
#define RELAXED memory_order_relaxed, memory_scope_device

static void count(atomic_uint *p, uint by) { atomic_fetch_add(p, by); }

kernel void k(global int *words, global long *wide, global float *real, global uint *seen)
{
    global atomic_int *n = (global atomic_int *)words;
    local atomic_uint own;
    int i = get_global_id(0);
    if (i % 16 == 0) atomic_init(&own, 5);
    barrier(CLK_LOCAL_MEM_FENCE);
    count(&own, 2), count((global atomic_uint *)n, 3);
    atomic_fetch_min_explicit(n + 1, 9 - i, RELAXED), atomic_fetch_sub_explicit(n + 2, i, RELAXED);
    if (!atomic_flag_test_and_set_explicit((global atomic_flag *)n + 3, RELAXED)) atomic_store_explicit(n + 4, 7, RELAXED);
    atomic_fetch_or_explicit((global atomic_ulong *)wide, 1UL << i, RELAXED);
    float old = atomic_load_explicit((global atomic_float *)real, RELAXED);
    while (!atomic_compare_exchange_weak_explicit((global atomic_float *)real, &old, old + 0.5f, memory_order_relaxed, RELAXED));
    barrier(CLK_LOCAL_MEM_FENCE);
    seen[i] = atomic_load_explicit(&own, memory_order_acquire, memory_scope_work_group);
}
