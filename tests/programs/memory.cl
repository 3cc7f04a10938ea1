// Pointers into allocations, every kind of copy, and pointers in a struct argument.
#include "check.h"

typedef struct { int a, b, c; } Triple;
typedef struct { short scale; global const int *rows[2]; struct { global int *data; } out; } Views;

kernel void fill(global int *const x, int value) { x[get_global_id(0)] = value; }
kernel void look_back(global int x[]) { x[0] = x[-1] + 1; }
kernel void middle(global Triple *t, global int (*rows)[2]) { rows[1][1] = t[1].b; }
kernel void optional(global int *out, global const int *maybe) { *out = maybe ? *maybe : -1; }
kernel void through(Views v) { v.out.data[0] = v.scale * (v.rows[0][0] + v.rows[1][0]); }
kernel void calls_a_kernel(global int *x) { fill(x + 1, 77); }

int main(void)
{
    int got[32], *x = zeroed(sizeof got), *y = oclcMalloc(sizeof got);
    fill<<<3>>>(x + 5, 9);
    look_back<<<1>>>(x + 8);
    middle<<<1>>>((Triple *)(x + 4), x + 10);
    optional<<<1>>>(x, NULL);
    optional<<<1>>>(x + 1, x + 8);
    through<<<1>>>((Views){ 2, { x + 5, x + 8 }, { x + 2 } });
    calls_a_kernel<<<1>>>(x + 2);
    oclcMemset((char *)(x + 20) + 1, 1, 6);
    oclcMemcpy(x + 30, x + 7, 2 * sizeof(int), oclcMemcpyDeviceToDevice);
    oclcMemcpy(y, x, sizeof got, oclcMemcpyDeviceToDevice);
    oclcMemcpy(y + 29, &(int){ 5 }, sizeof(int), oclcMemcpyHostToDevice);
    oclcMemcpy(y + 32, NULL, 0, oclcMemcpyHostToDevice);
    FETCH(got, y);
    CHECK(got[0] == -1 && got[1] == 10 && got[2] == 38 && got[3] == 77 && got[4] == 0);
    CHECK(got[5] == 9 && got[7] == 9 && got[8] == 10 && got[13] == 10);
    CHECK(got[20] == 0x01010100 && got[21] == 0x00010101);
    CHECK(got[29] == 5 && got[30] == 9 && got[31] == 10);

    // A buffer's handle is often reused, and its launch must not be taken for the one before.
    for (int i = 0; i < 300; i++) {
        int *z = oclcMalloc(sizeof(int)), value;
        fill<<<1>>>(z, i);
        FETCH(value, z);
        CHECK(value == i && oclcFree(z) == 0);
    }
    FETCH(got, y);
    CHECK(oclcMalloc(0) != MEM_FAILURE && oclcFree(NULL) == 0 && oclcDeviceSynchronize() == 0);
    puts("ok");
}
