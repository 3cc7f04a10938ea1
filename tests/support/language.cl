// The corners of OpenCL C's syntax.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct Node Node;
struct __attribute__((aligned(16))) Node { int value; global Node *next; };
typedef struct { char a; int b; } __attribute__((packed)) Tight, *TightPointer;
typedef __attribute__((aligned(8))) union { uint bits; float real; } Bits;
enum Mode { FIRST, SECOND = FIRST + 2, };
__constant char greeting[] = "a\x41" "1\n", quote = '\'';
constant int sparse[8] = { [2] = 1, [5] = -1 };

static inline __attribute__((always_inline)) int negate(int x) { return - -x - +x; }
float __attribute__((overloadable)) same(float x) { return x; }
int __attribute__((overloadable)) same(int x) { return x; }

__kernel __attribute__((work_group_size_hint(4, 1, 1))) __attribute__((vec_type_hint(float4)))
void corners(__global float4 *__restrict v, global int (*rows)[4], const int n, volatile global uint *flag)
{
    __local float tile[4][4] __attribute__((aligned(16)));
    __private int i = 0, *p = &i, list[] = { 1, 2, 3 };
    Bits bits = { .real = 1.5e-3f };
    Tight tight = (Tight){ 'x', 0x7fu };
    v[0] = (float4)(v[1].xy, (float2)(1.0f));
    v[1].lo = (float4)(1, 2, 3, 4).hi + ((float4)(n)).s01;
    v[2] = (float4)(float)n + (float4)((i++, 2.0f)) + (float4)((float)n, 0, 0, 0);
    v[3] = n ? v[0] : i ? v[1] : v[2];
    (n ? p : list)[0] = (n & 1) == (n | 2) ? n - (i - 1) : n / (i * 2) % 3 << (1 + 1);
#pragma unroll 2
    for (int a = 0, b = 3; a < b; a++, b--)
        if (a) { if (b) continue; } else rows[a][b] = sizeof tile / sizeof(float) + sizeof(int[2]);
    do i += *p * -*p; while (i < 0 && !(n || i));
    switch (n) {
    case FIRST:
    case SECOND: i = negate(i); break;
    default: goto done;
    }
    while (*flag) ;
done:
    tile[0][0] = same(1.0f) + same(i) + bits.bits + tight.b + greeting[i] + quote + sparse[n] + 1e2;
    *flag = tile[0][0] + offsetof(Node, next);
}
