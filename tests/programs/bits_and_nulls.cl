// The low bits of a real number are not its value, and no object is at the null pointer.
#include "check.h"

typedef struct __attribute__((packed)) {
    char first;
    float single;
    double twice;
} Packed;

constant int table[2] = { 5, 6 };

kernel void narrow(global const float *x, global Packed *packed, global ushort *low)
{
    packed->single = x[0] * x[1];
    packed->twice = (double)x[0] + x[1];
    *low = as_uint(x[0] + x[1]);
}

kernel void worded(global int *out, int n) { *out = n && "words"; }

kernel void optional(global int *out, int n)
{
    local int tile[2];
    tile[0] = 8;
    constant int *from_table = n ? table : 0;
    local int *from_tile = n ? tile : 0;
    *out = (from_table ? *from_table : 100) + (from_tile ? *from_tile : 200);
}

int main(void)
{
    float x[2] = { 1.1f, 3.3f }, sum = x[0] + x[1];
    Packed packed, *on_device = zeroed(sizeof packed);
    ushort low, *lows = zeroed(sizeof low);
    narrow<<<1>>>(to_device(x, sizeof x), on_device, lows);
    FETCH(packed, on_device);
    FETCH(low, lows);
    CHECK(packed.single == x[0] * x[1] && packed.twice == (double)x[0] + x[1]);
    CHECK(!memcmp(&low, &sum, sizeof low));

    int got[3], *out = zeroed(sizeof got);
    worded<<<1>>>(out, 1);
    optional<<<1, 1>>>(out + 1, 1);
    optional<<<1, 1>>>(out + 2, 0);
    FETCH(got, out);
    CHECK(got[0] == 1 && got[1] == 13 && got[2] == 300);
    puts("ok");
}
