// Both sides use the same types, tables, macros and helpers.
#include "check.h"
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { ADD, MULTIPLY = 4 } Operation;
struct Inner { uint8_t flag; double weight; };
typedef struct {
    char tag;
    float3 position;
    struct Inner inner[2];
    union { int32_t whole; float real; };
    Operation operation;
} Particle;
typedef struct __attribute__((packed)) { char a; int b; } Packed;
typedef struct { int a __attribute__((aligned(32))); } Aligned;
#pragma pack(push, 2)
typedef struct { char a; int64_t b; } Pushed;
#pragma pack(pop)
struct Origin { int x; } origin = { 3 };

static const int SIDE = 4;
static const float steps[] = { 0.5f, 1.5f, 2.5f };
constant int primes[4] = { 2, 3, 5, 7 };
constant float2 corners[] = { (float2)(0, 1), (float2)(2, 3) };

float defined_later(float x);
inline static bool is_odd(uint32_t n) { return n & 1 ? true : false; }
float total(global const float *values, int count)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < count; i++) sum += values[i];
    return sum;
}

static float mix_of(Particle p, int i)
{
    float base = sqrtf(p.position.z) + powf(2, 3) + fmaxf(steps[i], 1) + primes[i] + corners[1].y;
    base += is_odd(p.inner[1].flag) * p.inner[1].weight + p.whole + defined_later(p.tag);
    return p.operation == MULTIPLY ? base * SIDE : base;
}

kernel void mixes(Particle p, global float *out) { out[get_global_id(0)] = mix_of(p, get_global_id(0)); }
kernel void sum(global float *values) { values[0] = total(values, 3); }

kernel void odd_layouts(Packed a, global Aligned *b, Pushed c, struct Origin d, float4 v, uchar3 w, global long *out)
{
    int scratch[SIDE];
    scratch[3] = a.b;
    out[0] = scratch[3] + b[1].a + c.b + d.x + v.w + w.z;
}

// No kernel calls these, and no host compiler could read them.
float4 unused_vector_helper(float4 v) { return v.wzyx * 2; }
float unused_built_in(float x) { return native_exp(x); }
float unused_caller(float x) { return unused_built_in(x); }

float defined_later(float x) { return fabsf(x) * M_PI_F; }

int main(void)
{
    Particle p = { -2, { 0, 0, 16 }, { { 0, 0 }, { 3, 0.25 } }, { 5 }, MULTIPLY };
    float got[3], first, *out = oclcMalloc(sizeof got);
    CHECK(sizeof(float3) == 16 && _Alignof(double4) == 32 && sizeof(int16) == 64);
    mixes<<<3>>>(p, out);
    FETCH(got, out);
    for (int i = 0; i < 3; i++) CHECK(fabsf(got[i] - mix_of(p, i)) < 1e-4f);
    sum<<<1>>>(out);
    FETCH(first, out);
    CHECK(first == total(got, 3));

    Aligned pair[2] = { { 1 }, { 20 } };
    long answer, *result = oclcMalloc(sizeof answer);
    odd_layouts<<<1>>>((Packed){ 0, 100 }, to_device(pair, sizeof pair), (Pushed){ 0, 5000 }, origin,
                       (float4)(0, 0, 0, 60000), (uchar3){ 0, 0, 4 }, result);
    FETCH(answer, result);
    CHECK(answer == 65127);
    puts("ok");
}
