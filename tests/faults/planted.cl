// Each kernel runs 8 work-items in one group, on an `x` and a `y` of 8 elements, with n = 8.
// A comment marks the line of its fault, with what the message must say.
#define KERNEL(name) kernel void name(global int *x, global int *y, int n)
#define ID ((int)get_global_id(0))

typedef struct { int a, b; } Pair;
typedef struct { int count; int items[3]; } List;
typedef struct { global int *values; } View;
constant int table[4] = { 1, 2, 3, 4 };

int load(global int *p, int i) { return p[i]; }  // read of y[8], and y has 8 elements
int through(global int *p, int i) { return load(p + 1, i); }
void store(local int *p, int i)
{
    p[i] = 1;  // write to tile[8], and tile has 8
}
global int *row_of(global int *p, int row) { return p + 4 * row; }
int sum_of(int *values, int count)
{
    int sum = 0;
    while (count--) sum += *values++;  // read of own[4], and own has 4
    return sum;
}
int seen(View view, int i) { return view.values[i]; }  // read of x[8]
int flat(int row, int width) { return row * width; }  // signed overflow in an index

KERNEL(write_past_end) { x[ID + 1] = 1; }  // write to x[8], and x has 8 elements
KERNEL(read_past_end) { x[ID] = y[ID + 1]; }  // read of y[8]
KERNEL(write_before_start) { x[ID - 1] = 1; }  // write to x[-1]
KERNEL(unsigned_wraps) { if (ID == 0) x[(uint)ID - 1] = 1; }  // x[4294967295]
KERNEL(far_away) { if (ID == 3) x[1L << 40] = 1; }  // work-item (3, 0, 0): out-of-bounds write to x[1099511627776]
KERNEL(loaded_index) { x[y[ID] + 1] = 1; }  // write to x[8]
KERNEL(value_is_unused) { int unused = y[ID + 1]; x[ID] = y[ID]; }  // read of y[8]
KERNEL(compound) { x[ID + 1] += 2; }  // write to x[8]
KERNEL(increment) { ++x[ID + 1]; }  // write to x[8]
KERNEL(loop_off_by_one)
{
    int sum = 0;
    for (int k = 0; k <= n; k++)
        sum += 2 * y[0]
            + y[k];  // read of y[8]
    x[ID] = sum;
}
KERNEL(search_never_ends)
{
    size_t k = 0;
    while (y[k] != -5) k++;  // read of y[8]
    x[ID] = k;
}
KERNEL(counts_down_for_ever) { for (uint k = n - 1; k >= 0; k--) x[ID] = y[k]; }  // y[4294967295]
KERNEL(jumps_back)
{
    size_t k = 0;
again:
    if (y[k++] != -5) goto again;  // read of y[8]
}
KERNEL(pointer_sum) { *(x + ID + 1) = 1; }  // write to x[8]
KERNEL(pointer_walks) { global int *p = y; for (int k = 0; k <= ID + 1; k++) x[ID] = *p++; }  // read of y[8]
KERNEL(pointer_is_reassigned)
{
    global int *p = x;
    p = &y[4];
    p[ID == 7 ? 4 : 0] = 1;  // write to y[8]
}
KERNEL(pointer_is_chosen) { (ID < 7 ? x : y)[ID + 1] = 1; }  // write to y[8]
KERNEL(pointer_is_cast) { ((global long *)x)[min(ID, 4)] = 1; }  // write to x[8]
KERNEL(pointer_from_integer) { ((global int *)((size_t)x + 4))[ID] = 1; }  // write to x[8]
KERNEL(pointer_in_array) { global int *both[] = { x, y }; both[ID == 7][ID + 1] = 1; }  // write to y[8]
KERNEL(pointer_in_struct) { View view = { x }; y[ID] = seen(view, ID + 1); }
KERNEL(null_pointer) { global int *p = 0; if (n < 0) p = x; p[2] = 1; }  // write to NULL[8]
KERNEL(two_helpers_deep) { x[ID] = through(y, ID); }
KERNEL(returned_pointer) { row_of(x, ID == 7 ? 2 : 1)[0] = 1; }  // write to x[8]
KERNEL(struct_element) { ((global Pair *)x)[min(ID, 4)].b = 1; }  // write to x[8]
KERNEL(whole_struct) { Pair pair = ((global Pair *)y)[min(ID, 4)]; x[ID] = pair.a; }  // read of y[8]
KERNEL(member_array) { global List *list = (global List *)x; list->items[min(ID, 3)] = 1; }  // list->items[3], and list->items has 3
KERNEL(constant_table) { x[ID] = table[min(ID, 4)]; }  // read of table[4], and table has 4
KERNEL(all_constants) { const int k = 4; x[ID] = 1 + *(table + k); }  // read of table[4]
KERNEL(string) { x[ID] = "abcdef"[ID]; }  // [7], and (...) has 7
KERNEL(local_array)
{
    local int tile[8];
    tile[ID + 1] = y[ID];  // write to tile[8]
    barrier(CLK_LOCAL_MEM_FENCE);
    x[ID] = tile[7 - ID];
}
KERNEL(local_column)
{
    local int tile[4][7];
    tile[1][ID] = 1;  // write to tile[...][7], and tile[...] has 7
}
KERNEL(local_in_helper) { local int tile[8]; store(tile, ID + 1); }
KERNEL(local_in_reduction)
{
    local int part[8];
    part[ID] = y[ID];
    for (int step = 1; step < n; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ID % (2 * step) == 0) part[ID] += part[ID + step + (step == 4) * 4];  // read of part[8]
    }
    x[ID] = part[0];
}
KERNEL(private_array) { int own[7] = { 0 }; own[ID] = 1; x[ID] = own[0]; }  // write to own[7]
KERNEL(private_in_helper) { int own[4] = { 1, 2, 3, 4 }; x[ID] = sum_of(own, min(ID, 5)); }
KERNEL(private_scalar) { int one = 0, *p = &one; p[ID == 7] = 1; x[ID] = one; }  // one[1], and one has 1 element
KERNEL(vector_lane) { int4 v = 1; x[ID] = v[min(ID, 4)]; }  // read of v[4]
KERNEL(vector_load) { x[ID] = vload4(0, y + min(ID, 5)).x; }  // read of y[8]
KERNEL(vector_store) { vstore3((int3)1, min(ID, 2), x); }  // write to x[8]
KERNEL(vector_swizzle) { ((global int4 *)x)[min(ID, 2)].xy = 1; }  // write to x[8]
KERNEL(half_load) { x[ID] = vload_half(ID + 9, (global half *)y); }  // read of y[8]
KERNEL(atomic_global) { atomic_inc(&x[ID + 1]); }  // write to x[8]
KERNEL(atomic_local) { local int bins[7]; atomic_add(bins + y[ID], 1); }  // write to bins[7]
KERNEL(while_others_wait)
{
    if (ID == 0) atomic_add(y, 1 + y[n]);  // read of y[8]
    for (int tries = 0; !atomic_add(y, 0); tries++);
}
KERNEL(maths_output) { y[ID] = frexp(3.0f, x + ID + 1); }  // write to x[8]
KERNEL(group_copy)
{
    local int tile[16];
    event_t copied = async_work_group_copy(tile, y, n + 1, 0);  // read of y[8]
    wait_group_events(1, &copied);
}
KERNEL(divides) { x[ID] = 100 / y[ID]; }  // work-item (0, 0, 0): integer division by zero
KERNEL(remainder_in_place) { x[ID] %= n - 8; }  // integer division by zero
KERNEL(divides_vectors) { x[ID] = ((int2)9 / (int2)(1, y[ID])).y; }  // integer division by zero
KERNEL(overflows_to_zero) { x[(n << 13) * 65536 + ID] = 1; }  // signed overflow in an index
KERNEL(overflows_earlier)
{
    int start = INT_MAX - 7 + n;  // signed overflow in an index
    x[start / INT_MAX + 1] = 1;
}
KERNEL(overflows_in_helper) { x[flat(n << 13, 65536)] = 1; }
KERNEL(overflows_long) { x[((long)n << 29) * (1L << 32)] = 1; }  // signed overflow in an index
