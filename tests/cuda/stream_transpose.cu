// Streams, events, pinned memory, asynchronous copies, macro-made kernels and float4 accesses.
#include <cuda_runtime.h>
#include <stdio.h>

#define CHECK(x) if ((x) != cudaSuccess) { printf("%s failed\nWRONG\n", #x); return 1; }

#define ROWS 40
#define COLS 72
#define FRAME (ROWS * COLS)
#define FRAMES 6
#define STREAMS 3

#define DEFINE_MAP(name, expr)                                          \
    __device__ __forceinline__ float name##_one(float v, float a) {     \
        return expr;                                                    \
    }                                                                   \
    __global__ void name##_kernel(float *data, float a, int n) {        \
        int i = blockIdx.x * blockDim.x + threadIdx.x;                  \
        if (4 * i >= n) return;                                         \
        float4 q = reinterpret_cast<const float4 *>(data)[i];           \
        *reinterpret_cast<float4 *>(&data[4 * i]) = make_float4(        \
            name##_one(q.x, a), name##_one(q.y, a),                     \
            name##_one(q.z, a), name##_one(q.w, a));                    \
    }
#define RUN_MAP(name, data, a, stream) \
    name##_kernel<<<(FRAME / 4 + 127) / 128, 128, 0, stream>>>(data, a, FRAME)

DEFINE_MAP(scale, floorf(v * a))
DEFINE_MAP(clip, fminf(fmaxf(v, -a), a))

__global__ void transpose(float *out, const float *in, int rows, int cols) {
    __shared__ float tile[32][33];
    int x0 = blockIdx.x * 32, y0 = blockIdx.y * 32;
    for (int j = threadIdx.y; j < 32; j += blockDim.y)
        if (x0 + threadIdx.x < cols && y0 + j < rows)
            tile[j][threadIdx.x] = in[(y0 + j) * cols + x0 + threadIdx.x];
    if (x0 + threadIdx.y >= cols && y0 + threadIdx.y >= rows) return;  // idle warps leave
    __syncthreads();
    for (int j = threadIdx.y; j < 32; j += blockDim.y)
        if (y0 + threadIdx.x < rows && x0 + j < cols)
            out[(x0 + j) * rows + y0 + threadIdx.x] = tile[threadIdx.x][j];
}

int main() {
    const size_t bytes = FRAME * sizeof(float);
    float *h_in, *h_out, *d_in, *d_out, ms = -1;
    cudaStream_t work[STREAMS], drain;
    cudaEvent_t start, stop, ready[FRAMES];
    CHECK(cudaMallocHost((void **)&h_in, FRAMES * bytes));
    CHECK(cudaHostAlloc((void **)&h_out, FRAMES * bytes, cudaHostAllocDefault));
    CHECK(cudaMalloc((void **)&d_in, FRAMES * bytes));
    CHECK(cudaMalloc((void **)&d_out, FRAMES * bytes));
    for (int s = 0; s < STREAMS; s++) CHECK(cudaStreamCreate(&work[s]));
    CHECK(cudaStreamCreateWithFlags(&drain, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    for (int i = 0; i < FRAMES * FRAME; i++) h_in[i] = i * 31 % 257 - 100;

    CHECK(cudaEventRecord(start));
    for (int f = 0; f < FRAMES; f++) {
        cudaStream_t s = work[f % STREAMS];
        float *in = d_in + f * FRAME, *out = d_out + f * FRAME;
        CHECK(cudaMemsetAsync(out, 0, bytes, s));
        CHECK(cudaMemcpyAsync(in, h_in + f * FRAME, bytes, cudaMemcpyHostToDevice, s));
        RUN_MAP(scale, in, 0.25f * (f + 1), s);
        transpose<<<dim3(3, 2), dim3(32, 16), 0, s>>>(out, in, ROWS, COLS);
        RUN_MAP(clip, out, 90, s);
        CHECK(cudaEventCreateWithFlags(&ready[f], cudaEventDisableTiming));
        CHECK(cudaEventRecord(ready[f], s));
        CHECK(cudaStreamWaitEvent(drain, ready[f], 0));
        CHECK(cudaMemcpyAsync(h_out + f * FRAME, out, bytes, cudaMemcpyDefault, drain));
    }
    CHECK(cudaEventRecord(stop, drain));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventSynchronize(start));
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    CHECK(cudaStreamSynchronize(drain));
    CHECK(cudaStreamQuery(drain));

    int bad = !(ms >= 0);
    for (int f = 0; f < FRAMES; f++) {
        long sum = 0;
        for (int i = 0; i < FRAME; i++) {
            int want = (int)(h_in[f * FRAME + i % ROWS * COLS + i / ROWS] + 400) * (f + 1) / 4;
            want -= 100 * (f + 1);  // the bias made the division round down
            bad += h_out[f * FRAME + i] != (want > 90 ? 90 : want < -90 ? -90 : want);
            sum += (long)h_out[f * FRAME + i] * (i % 7);
        }
        printf("frame %d: checksum %ld\n", f, sum);
        CHECK(cudaEventDestroy(ready[f]));
    }
    for (int s = 0; s < STREAMS; s++) CHECK(cudaStreamDestroy(work[s]));
    CHECK(cudaStreamDestroy(drain));
    cudaEventDestroy(start); cudaEventDestroy(stop);
    cudaFreeHost(h_in); cudaFreeHost(h_out);
    cudaFree(d_in); cudaFree(d_out);
    CHECK(cudaDeviceReset());
    puts(bad ? "WRONG" : "ok");
    return bad != 0;
}
