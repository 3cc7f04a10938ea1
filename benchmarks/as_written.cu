// Ordinary CUDA kernels, for the time that each takes as written. Prints milliseconds.
#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int N = 1 << 24, SIDE = 2048, TILE = 16, RADIUS = 4;
__constant__ float mask[2 * RADIUS + 1][2 * RADIUS + 1];

__global__ void saxpy(float a, const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

__global__ void scale4(const float4 *x, float4 *y, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float4 v = x[i];
        y[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
    }
}

__global__ void matmul(const float *a, const float *b, float *c, int n)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

__global__ void tiled_matmul(const float *a, const float *b, float *c, int n)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    float sum = 0;
    for (int t = 0; t < n; t += TILE) {
        left[y][x] = a[row * n + t + x];
        right[y][x] = b[(t + y) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void matvec(const float *a, const float *x, float *y, int n)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = 0; k < n; k++) y[row] += a[row * n + k] * x[k];
}

__global__ void transpose(const float *in, float *out, int n)
{
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void stencil(const float *in, float *out, int n)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    int i = y * n + x;
    out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__global__ void convolve(const float *in, float *out, int n)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int j = -RADIUS; j <= RADIUS; j++)
        for (int i = -RADIUS; i <= RADIUS; i++)
            sum += mask[j + RADIUS][i + RADIUS] * in[min(max(y + j, 0), n - 1) * n + min(max(x + i, 0), n - 1)];
    out[y * n + x] = sum;
}

__global__ void reduce(const float *x, float *total, int n)
{
    extern __shared__ float sums[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = i < n ? x[i] : 0;
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2) {
        if (t < step) sums[t] += sums[t + step];
        __syncthreads();
    }
    if (!t) total[blockIdx.x] = sums[0];
}

__global__ void warp_reduce(const float *__restrict__ x, float *total, int n)
{
    float v = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) v += x[i];
    for (int by = 16; by; by /= 2) v += __shfl_down_sync(~0u, v, by);
    if (threadIdx.x % 32 == 0) atomicAdd(total, v);
}

__global__ void histogram(const float *x, unsigned *bins, int n)
{
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&own[(int)(x[i] * 255)], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void nbody(const float4 *bodies, float3 *forces, int n)
{
    float4 self = bodies[blockIdx.x * blockDim.x + threadIdx.x];
    float3 f = { 0, 0, 0 };
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = other.w * inverse * inverse * inverse;
        f.x += dx * pull, f.y += dy * pull, f.z += dz * pull;
    }
    forces[blockIdx.x * blockDim.x + threadIdx.x] = f;
}

__global__ void options(const float *spot, float *price, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float s = spot[i] + 1, sum = 0;
    for (float years = 0.5f; years < 4; years += 0.5f) {
        float d = (logf(s / 1.5f) + 0.05f * years) / (0.3f * sqrtf(years));
        sum += s * erfcf(-d) - expf(-0.02f * years) * erfcf(0.3f - d);
    }
    price[i] = sum;
}

__global__ void mandelbrot(int *steps, int n)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, k = 0;
    double cr = 3.0 * x / n - 2, ci = 2.0 * y / n - 1, r = 0, i = 0;
    for (; k < 256 && r * r + i * i < 4; k++) {
        double next = r * r - i * i + cr;
        i = 2 * r * i + ci;
        r = next;
    }
    steps[y * n + x] = k;
}

template <class Launch> void time(const char *name, Launch launch)
{
    cudaEvent_t start, stop;
    std::vector<float> times(11);
    cudaEventCreate(&start), cudaEventCreate(&stop);
    for (float &milliseconds : times) {
        launch();
        cudaEventRecord(start);
        for (int i = 0; i < 4; i++) launch();
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&milliseconds, start, stop);
    }
    std::sort(times.begin(), times.end());
    printf("%s %f\n", name, times[5] / 4);
}

#define TIME(kernel, grid, block, bytes, ...) \
    time(#kernel, [&] { kernel<<<grid, block, bytes>>>(__VA_ARGS__); })

int main()
{
    std::vector<float> values(N);
    for (int i = 0; i < N; i++) values[i] = (i * 2654435761u >> 8) / 16777216.f;
    float *a, *b, *c;
    for (float **each : { &a, &b, &c }) {
        cudaMalloc(each, N * sizeof(float));
        cudaMemcpy(*each, values.data(), N * sizeof(float), cudaMemcpyHostToDevice);
    }
    cudaMemcpyToSymbol(mask, values.data(), sizeof mask);
    dim3 square(TILE, TILE), squares(SIDE / TILE, SIDE / TILE), wide(4096 / TILE, 4096 / TILE);
    TIME(saxpy, N / 256, 256, 0, 2, a, c, N);
    TIME(scale4, 2048, 256, 0, (float4 *)a, (float4 *)c, N / 4);
    TIME(matmul, squares, square, 0, a, b, c, SIDE);
    TIME(tiled_matmul, squares, square, 0, a, b, c, SIDE);
    TIME(matvec, 4096 / 128, 128, 0, a, b, c, 4096);
    TIME(transpose, dim3(128, 128), dim3(32, 8), 0, a, c, 4096);
    TIME(stencil, wide, square, 0, a, c, 4096);
    TIME(convolve, wide, square, 0, a, c, 4096);
    TIME(reduce, N / 256, 256, 1024, a, c, N);
    TIME(warp_reduce, 1024, 256, 0, a, c, N);
    TIME(histogram, 1024, 256, 0, a, (unsigned *)c, N);
    TIME(nbody, 256, 256, 0, (float4 *)a, (float3 *)c, 65536);
    TIME(options, N / 256, 256, 0, a, c, N);
    TIME(mandelbrot, squares, square, 0, (int *)c, SIDE);
    return cudaDeviceSynchronize();
}
