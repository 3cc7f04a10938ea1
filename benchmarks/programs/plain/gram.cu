// The Gram matrix G = A A^T of the given number of vectors, each three quarters as long.
// sizes: gpu 600 2048, cpu 320 900
#include "../timing.h"

#define IDX(i, j, width) ((i) * (width) + (j))

__global__ void gram_matrix(float *A, float *G, int count, int length)
{
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= count || j >= count) return;

    G[IDX(i, j, count)] = 0;
    for (int k = 0; k < length; k++)
        G[IDX(i, j, count)] += A[IDX(i, k, length)] * A[IDX(j, k, length)];
}

int main(int argc, char **argv)
{
    const int count = size_argument(argc, argv), length = count - count / 4;
    Array<float> A(count * length), G(count * count);
    Random(2).fill(A.host, -1, 1);
    A.upload();

    dim3 block(32, 8), grid(blocks_for(count, 32), blocks_for(count, 8));
    measure([&] { G.clear(); },
            [&] { gram_matrix<<<grid, block>>>(A.device, G.device, count, length); });

    G.download();
    for (size_t at : sample(count * count)) {
        int i = at / count, j = at % count;
        double dot = 0;
        for (int k = 0; k < length; k++) dot += (double)A[IDX(i, k, length)] * A[IDX(j, k, length)];
        expect("G", at, G[at], dot, 1e-6 * length + 1e-5 * fabs(dot));
    }
    return report(G);
}
