// The transpose of a matrix with the given number of columns, through shared tiles.
// sizes: gpu 1024 5000, cpu 512 2500
#include "../timing.h"

const int TILE = 32, BLOCK_ROWS = 8, THREADS = TILE * BLOCK_ROWS;
const int REPEATS = 50; // One transpose is too brief to time.

__global__ void __launch_bounds__(THREADS)
    transpose(const float *__restrict__ in, float *__restrict__ out, int rows, int cols)
{
    // The extra column puts the elements of a column in different banks.
    __shared__ float tile[TILE][TILE + 1];
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE, lane = threadIdx.x;

#pragma unroll
    for (int step = 0; step < TILE; step += BLOCK_ROWS) {
        int r = step + threadIdx.y;
        if (top + r < rows && left + lane < cols)
            tile[r][lane] = in[(top + r) * cols + left + lane];
    }
    __syncthreads();

    // Lanes now run down the tile, so that the writes are contiguous too.
#pragma unroll
    for (int step = 0; step < TILE; step += BLOCK_ROWS) {
        int c = step + threadIdx.y;
        if (left + c < cols && top + lane < rows)
            out[(left + c) * rows + top + lane] = tile[lane][c];
    }
}

int main(int argc, char **argv)
{
    const int cols = size_argument(argc, argv), rows = cols - cols / 4;
    Array<float> in(rows * cols), out(rows * cols);
    Random(18).fill(in.host, -1, 1);
    in.upload();

    dim3 block(TILE, BLOCK_ROWS), grid(blocks_for(cols, TILE), blocks_for(rows, TILE));
    auto launch = [&] {
        for (int repeat = 0; repeat < REPEATS; repeat++)
            transpose<<<grid, block>>>(in.device, out.device, rows, cols);
    };
    measure([&] { out.clear(); }, launch);

    out.download();
    for (size_t at : sample(rows * cols, 20000))
        expect("out", at, out[at], in[at % rows * cols + at / rows], 0);
    return report(out);
}
