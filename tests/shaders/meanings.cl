// What means one thing in C and another in Slang, or nothing. Each kernel runs on 64 work-items in
// blocks of 16, with random words in `in`, and must leave in `out` what it leaves under OpenCL.
#define KERNEL(name) kernel void name(global const uint *in, global long *rows)
#define START int i = get_global_id(0), a = in[i], b = in[i + 64]; global long *out = rows + 32 * i

KERNEL(integers)
{
    START;
    uchar u = a, v = b;
    char c = a;
    short s = b;
    ushort w = a;
    *out++ = u + v, *out++ = (uchar)(u + v), *out++ = u << 9, *out++ = ~u, *out++ = -v, *out++ = c * s;
    *out++ = a % (s | 1), *out++ = a / (c | 3), *out++ = (long)a * b % -1000, *out++ = a >> b, *out++ = (uint)a << b;
    *out++ = (uint)a + 1L, *out++ = a + 1UL, *out++ = a < 1u, *out++ = c < u, *out++ = (bool)s + !w;
    *out++ = a % 2 + 4 * (u % 2u) + 8 * (1 & (long)b), *out++ = a % -2;
    u += 200, c >>= 1, s *= 3, w -= 70000, v /= 0.7f + 1, v++, --c;
    *out++ = u, *out++ = c, *out++ = s, *out++ = w, *out++ = v;
    *out++ = 0x80000000, *out++ = -2147483647 - 1, *out++ = '\377', *out++ = LONG_MIN + (a & 1), *out++ = sizeof(float3);
}

// NVIDIA's driver gets these wrong if it sees them, some only beside the first two results.
KERNEL(idioms)
{
    START;
    global const long *wide = (global const long *)in + i;
    long one = 1, two = 2;
    *out++ = as_long((double)(float)(wide[0] * 1e-12)), *out++ = as_int(convert_float_rtz((ulong)wide[7]));
    *out++ = (wide[1] + (a > 0)) & one, *out++ = (wide[2] - (b > 0)) % two, *out++ = (ulong)(wide[3] ^ (a > b)) << 63 >> 63;
    *out++ = ((uint)wide[4] + (a < 9)) & 1, *out++ = ((uint)wide[5] + (b < 9)) << 31 != 0, *out++ = (((int)wide[6] ^ (a < b)) | ~1) + 2;
    ulong x = wide[7], y = wide[8], sum = x + y;
    *out++ = add_sat(x, (ulong)wide[9]), *out++ = sum < x ? ULONG_MAX : sum, *out++ = y == ULONG_MAX ? y : y + 1;
    *out++ = (uint)(ulong)(in[i] * 1024.0f), *out++ = (int)(long)(a * 1e6), *out++ = (uchar)(int)(float)(b >> 9);
    *out++ = x ? x - 1 : 0, *out++ = (a > b) - (a < b), *out++ = x < y ? -1 : x > y, *out++ = clamp((short)a + (short)b, -32768, 32767);
    *out++ = (ushort)((ushort)a << 8 | (ushort)a >> 8), *out++ = as_ushort(as_uchar2((ushort)b).yx);
}

KERNEL(reals)
{
    START;
    float x = a * 0x1p-20f, zero = in[i] == 1;
    *out++ = as_long(x * 0.1), *out++ = as_int(x * 0.1f), *out++ = as_long((double)(float)(a * 1e-3)), *out++ = (int)(float)(a >> 2);
    *out++ = as_int(-zero), *out++ = isinf(1 / zero), *out++ = zero / zero != zero / zero, *out++ = !(zero / zero < 1);
    *out++ = as_int(fma(x, x, -(x * x))), *out++ = rint(a % 7 + 0.5f), *out++ = as_int(x + 1e9f - 1e9f), *out++ = as_long(a / 7.0);
    float huge = x * 1e38f * 1e38f;
    *out++ = isnan(huge - huge), *out++ = as_int(-zero + 0), *out++ = isnan(0 / zero), *out++ = as_long(0 / -(a + 0.5));
    *out++ = rint((a | 1) % 64 * 0x1p120f / (zero + 0x1p127f) * 128);
}

KERNEL(vectors)
{
    START;
    int4 v = (int4)(a, b, (int2)(3, -4));
    uchar8 small = as_uchar8(v.xy);
    v.wzyx = v, v.lo += v.odd, v.s2--, v[i & 3] ^= 5;
    int3 three = v.xyz > 0 ? v.zzx : (int3)7;
    char8 mask = small > (uchar)99 && small != small.s76543210;
    long16 wide = (long16)(convert_long8(small + small), convert_long4(!v), convert_long3(three << 33), 1);
    vstore16(wide, 0, out);
    out[16] = as_long(mask), out[17] = ((global const uint4 *)in)[i / 4].z, out[18] = vload3(i, in).y;
    out[19] = any(mask) + 2 * all(v), out[20] = (wide.hi.even * 2).y;
}

typedef struct { char tag; float3 at; short list[3]; union { double whole; uchar bytes[8]; }; } Padded;
typedef struct __attribute__((packed)) { char c; int n; long l; } Packed;
constant Padded table[] = { { 1, (float3)(1, 2, 3), { 4, 5 } }, [2] = { .list[1] = -7, .whole = 0.5 }, 9 };
constant char text[] = "a\tb";

static Padded changed(Padded p, int by) { p.list[by % 3u] += by; p.bytes[1] = by; return p; }
static void step(int *counter, int **last) { ++*counter; *last = counter; }

KERNEL(layouts)
{
    START;
    Padded own = changed(table[i % 4], a), copy = own;
    int grid[3][2] = { 1, 2, { 3 }, [2][1] = b }, zeros[100] = { 0 }, n = 5, *last, *row = grid[i % 3];
    step(&n, &last), step(row + 1, &last);
    global Packed *packed = (global Packed *)(out + 20) + 1;
    *packed = (Packed){ a, b, -3 }, packed->n += ((global const Packed *)in)[i].l >> 40;
    *out++ = copy.tag + copy.at.y + copy.list[0] * 3 + copy.list[1] * 5 + copy.list[2], *out++ = as_long(own.whole);
    *out++ = n + *last + row[0] + (last - grid[0]) * 1000 + zeros[b % 100u], *out++ = text[i % 4] + "xyz"[i % 3];
    *out++ = sizeof(Padded) + offsetof(Padded, list), *out++ = changed(own, b).bytes[1], *out++ = (&in[i] < in + 9) + !in;
    char braced[] = { "ab" }, texts[2][3] = { { "c" }, "\\?" };
    *out++ = ((uchar *)&a)[i % 4] + 1000 * braced[i % 3] + 100000 * texts[i % 2][i % 3];
}

KERNEL(jumps)
{
    START;
    long total = 0;
    for (int k = 0;; k++) {
        switch ((a >> k) & 7) {
        case 0: total++;
        case 1: total *= 3; break;
        default: total -= k; if (k < 9) continue;
        case 5: if (b & 1 << k) goto done;
        }
        if (k > 12) break;
    }
    total += 1000;
done:
    do { if (b & 2) continue; total ^= 64; } while (++total % 5);
again:
    if ((total += 7) % 3 && total < 99999) goto again;
    *out++ = total, *out++ = (a > 0 && ++total > 0) || total--, *out++ = total, *out++ = ({ int t = a; t += b; t; });
}

KERNEL(local_memory)
{
    START;
    local uchar bytes[16] __attribute__((aligned(4)));
    local double2 pairs[16];
    local int counts[4];
    int t = get_local_id(0);
    bytes[t] = a, pairs[t] = (double2)(a, b), counts[t % 4] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_min(counts, a), atomic_add(counts + 1, t), atomic_max((local uint *)counts + 2, b), atomic_dec(&counts[3]);
    barrier(CLK_LOCAL_MEM_FENCE);
    *out++ = bytes[15 - t], *out++ = ((local uint *)bytes)[t % 4], *out++ = pairs[t ^ 1].y, *out++ = counts[t % 4];
    *out++ = get_group_id(0) + 10 * get_num_groups(0) + 100 * get_global_size(1) + 1000 * get_work_dim();
}

enum Big { SMALL = 2, NEXT, LARGE = 0x100000000 + sizeof(long) };
enum Signed { LOW = 1 - 3, HIGH };
constant int SIDE = NEXT * 2;
constant float4 corners[] = { 1, (float4)(2), (float4)((float2)(3, 4), 5, SIDE), { 7, 8, 9, 1 / 3.0f } };
constant float edges[] = { INFINITY, -0.0, (float)16777217, (uchar)-1, 0x1.000001p0, 7 / -2 };

KERNEL(constants)
{
    START;
    const int count = SIDE - 1;
    short list[count], sized[] = { [NEXT] = a };
    enum Signed sign = a & 1 ? LOW : HIGH;
    enum Big big = a;
    *out++ = LARGE, *out++ = sign < 0, *out++ = big, *out++ = sizeof list + 100 * sizeof sized + sized[3];
    *out++ = as_long(corners[i % 4].xy), *out++ = as_long(corners[i % 4].zw), *out++ = as_int(edges[i % 6]);
    *out++ = -7 % 3 + -1 / 2u, *out++ = 1 << 33, *out++ = -1 < 1u, *out++ = (char)200 >> 1, *out++ = ~0u + 1L;
    *out++ = as_int(0.1f + 0.2f), *out++ = as_int((float)0x8000008000000001), *out++ = (int)-2.9, *out++ = 0 && (a = 1);
    *out++ = as_long(1 ? 1 : 0.5), *out++ = 'a' + true, *out++ = vec_step(float3) + vec_step(a) + _Alignof(Packed);
    ulong huge = -16;
    *out++ = (huge > 3) + 2 * (huge <= 3) + 4 * (3 < huge) + 8 * (3 >= huge), *out++ = as_int((float)huge);
    switch ((uchar)a % 8) {
    case -1: case count: *out = 1; break;
    case sizeof(int) - 3: *out = 2;
    }
}

#pragma pack(2)
typedef struct { char c; long l; struct { short s; int n; }; } Tight;
#pragma pack()
static __attribute__((overloadable)) int which(float x) { return 1; }
static __attribute__((overloadable)) int which(int x) { return 2; }
static __attribute__((overloadable)) int which(const global uint *x) { return 3; }
static __attribute__((overloadable)) int which(int *x) { return x ? 4 + *x : 5; }
static uchar narrow(uchar x, float unused) { return x + 1.5f; }
static int sum(int rows[][2], int n) { return rows[n][0] + (*rows)[1]; }

KERNEL(conversions)
{
    START;
    local int shared[2];
    int *none = 0, *some = a & 1 ? &b : NULL, grid[2][2] = { a, b, 3, 4 };
    local int *near = a & 2 ? (void *)0 : shared;
    bool yes = a | 256;
    int4 v = yes, w = (int4)(a) + yes, pair[2] = { a, b };
    *out++ = !none + 2 * !some + 4 * (some == 0) + 8 * (near != NULL) + 16 * (near == shared);
    *out++ = which((char)a) + 10 * which(0.5f) + 100 * which(in) + 1000 * which(none), *out++ = which(some);
    *out++ = narrow(a, b), *out++ = sum(grid, a & 1), *out++ = v.x, *out++ = w.y, *out++ = pair[0].w + pair[1].x + (int2)(yes).y;
    *out++ = (w > 0 ? 1 : 2.5f).x * 2, *out++ = (w << (uchar)b).x, *out++ = ((float2)(1, a % 9) / 2).y * 4;
    Tight tight = { 1, a, .n = b };
    *out++ = ((int *)&tight)[3] + sizeof tight, *out++ = (int[]){ a, b }[i & 1], *out++ = *&(short){ a };
}

typedef int Four __attribute__((ext_vector_type(4)));

KERNEL(extensions)
{
    START;
    __typeof__(*in) *p = in + i;
    __auto_type half_of = a / 2.0f;
    Four four = (Four)(a, b, 3, 4) + (const int4)(5, 6, 7, 8);
    __typeof__(four) other = (__typeof__(four))(1, 2, 3, 4);
    *out++ = *p, *out++ = ((int2)({ a; })).y, *out++ = as_int(half_of), *out++ = four.x + other.y, *out++ = __extension__({ a++; ({ b + a; }); });
    switch (a & 15) {
    case 2 ... 9: *out = __alignof__(four);
    }
}
