// As in planted.cl. There are 32 bytes of dynamic shared memory.
#define KERNEL(name) __global__ void name(int *x, int *y, int n)

__constant__ int weights[4];
__device__ int counters[7];

template <typename T> struct Span {
    T *data;
    __device__ T &operator[](int i) { return data[i]; }
};
__device__ void put(int &place) { place = 1; }  // write to x[8]
__device__ int either(const int *p, int i) { return p[i]; }  // read of tile[7]

KERNEL(no_guard) { x[blockIdx.x * blockDim.x + threadIdx.x + 1] = 1; }  // write to x[8]
KERNEL(on_a_later_line)
{
    int i = threadIdx.x;
    x[i] = y[i]
        + y[i + 1]  // read of y[8]
        + y[0];
}
KERNEL(by_reference) { put(x[threadIdx.x + 1]); }
KERNEL(through_an_operator) { Span<int> span{ y }; span[threadIdx.x + 1] = 1; }  // write to y[8]
KERNEL(in_two_spaces)
{
    __shared__ int tile[7];
    const int *p = threadIdx.x < 7 ? y : tile;
    x[threadIdx.x] = either(p, threadIdx.x);
}
KERNEL(constant_variable) { x[threadIdx.x] = weights[min(threadIdx.x, 4u)]; }  // read of weights[4]
KERNEL(device_variable) { atomicAdd(&counters[threadIdx.x], 1); }  // write to counters[7]
KERNEL(dynamic_shared)
{
    extern __shared__ int cells[];
    cells[threadIdx.x + 1] = 1;  // [8], and __shared__ has 8
}
KERNEL(read_only_load) { x[threadIdx.x] = __ldg(y + threadIdx.x + 1); }  // read of y[8]
KERNEL(after_a_shuffle)
{
    int next = __shfl_down_sync(0xff, y[threadIdx.x], 1, 8);
    x[threadIdx.x == 6 ? next + 1 : 0] = 1;  // write to x[8]
}
KERNEL(after_an_early_return)
{
    __shared__ int tile[6];
    if (threadIdx.x == 7) return;
    tile[threadIdx.x] = 1;  // write to tile[6]
    __syncthreads();
    x[threadIdx.x] = tile[0];
}
