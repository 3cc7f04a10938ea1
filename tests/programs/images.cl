// Images, with a sampler from the host and one of the kernel's own.
#include "check.h"
#include <math.h>

const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blend(read_only image2d_t in, write_only image2d_t out, sampler_t linear)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float between = read_imagef(in, linear, convert_float2(at) + (float2)(1, 0.5f)).x;
    write_imagef(out, at, (float4)(between, read_imagef(in, nearest, at - 1).x, 0, 1));
}

int main(void)
{
    float pixels[2][3] = { { 0, 2, 4 }, { 10, 12, 14 } };
    float4 got[2][3];
    oclcImage in, out;
    oclcSampler linear;
    oclcImageCreate(&in, 3, 2, 0, 1, oclcFloat);
    oclcImageCreate(&out, 3, 2, 0, 4, oclcFloat);
    oclcSamplerCreate(&linear, 0, oclcAddressClampToEdge, oclcFilterLinear);
    oclcImageWrite(in, pixels);
    blend<<<dim3(3, 2)>>>(in, out, linear);
    oclcImageRead(got, out);
    CHECK(fabsf(got[0][0].x - 1) < 0.01f && fabsf(got[1][1].x - 13) < 0.01f);
    CHECK(got[1][2].y == 2 && got[0][0].y == 0 && got[1][2].w == 1);
    CHECK(oclcImageDestroy(in) == 0 && oclcSamplerDestroy(linear) == 0);
    puts("ok");
}
