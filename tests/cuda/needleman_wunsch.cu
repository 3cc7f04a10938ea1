/* extern "C" kernels, a 2-D __constant__ table, wavefront barriers and a launch macro. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK 16
#define LEN 96
#define COLS (LEN + 1)
#define SCORES {{5, -3, -1, -3}, {-3, 4, -3, -1}, {-1, -3, 6, -3}, {-3, -1, -3, 4}}
#define LAUNCH(kernel, blocks, threads, ...) kernel<<<(blocks), (threads)>>>(__VA_ARGS__)

struct costs { int gap; signed char pair[4][4]; };

__constant__ struct costs d_costs = {4, SCORES};
static const struct costs h_costs = {4, SCORES};
__device__ unsigned char d_seq[2][LEN];

static __device__ __host__ int maximum(int a, int b, int c)
{
  int m = a > b ? a : b;
  return m > c ? m : c;
}

extern "C" __global__ void init_borders(int *score)
{
  score[threadIdx.x] = score[threadIdx.x * COLS] = -d_costs.gap * (int)threadIdx.x;
}

__device__ void fill_cell(int t[][BLOCK + 1], int r, int c, int pair)
{
  t[r][c] = maximum(t[r - 1][c - 1] + pair, t[r - 1][c] - d_costs.gap, t[r][c - 1] - d_costs.gap);
}

extern "C" {
__global__ void align_diagonal(int *score, int diagonal)
{
  __shared__ int t[BLOCK + 1][BLOCK + 1];
  int bx = blockIdx.x, by = diagonal - bx, tx = threadIdx.x, i, wave;
  if (by < 0 || by >= LEN / BLOCK)
    return;

  int *corner = score + by * BLOCK * COLS + bx * BLOCK;
  if (tx == 0) t[0][0] = *corner;
  t[0][tx + 1] = corner[tx + 1];
  t[tx + 1][0] = corner[(tx + 1) * COLS];
  __syncthreads();

  for (wave = 0; wave < 2 * BLOCK - 1; wave++) {
    int row = wave - tx;
    if (row >= 0 && row < BLOCK)
      fill_cell(t, row + 1, tx + 1,
                d_costs.pair[d_seq[0][by * BLOCK + row]][d_seq[1][bx * BLOCK + tx]]);
    __syncthreads();
  }
  for (i = 1; i <= BLOCK; i++)
    corner[i * COLS + tx + 1] = t[i][tx + 1];
}
}

int main(void)
{
  static int want[COLS][COLS];
  unsigned char seq[2][LEN];
  unsigned seed = 2024, hash = 0;
  int *got = (int *)malloc(sizeof(want)), *d_score, i, j, bad;
  void *d_seq_address;

  for (i = 0; i < LEN; i++) seq[0][i] = (seed = seed * 1103515245u + 12345u) >> 30;
  for (i = 0; i < LEN; i++) seq[1][i] = i % 7 ? seq[0][(i + i / 30) % LEN] : i % 4;
  cudaGetSymbolAddress(&d_seq_address, d_seq);
  cudaMemcpy(d_seq_address, seq, sizeof(seq), cudaMemcpyHostToDevice);
  cudaMalloc((void **)&d_score, sizeof(want));

  LAUNCH(init_borders, 1, COLS, d_score);
  for (i = 0; i < 2 * (LEN / BLOCK) - 1; i++)
    LAUNCH(align_diagonal, LEN / BLOCK, BLOCK, d_score, i);
  cudaMemcpy(got, d_score, sizeof(want), cudaMemcpyDeviceToHost);

  for (i = 0; i < COLS; i++)
    for (j = 0; j < COLS; j++) {
      if (i == 0 || j == 0)
        want[i][j] = -h_costs.gap * (i + j);
      else
        want[i][j] = maximum(want[i - 1][j - 1] + h_costs.pair[seq[0][i - 1]][seq[1][j - 1]],
                             want[i - 1][j] - h_costs.gap, want[i][j - 1] - h_costs.gap);
      hash = hash * 33 + got[i * COLS + j];
    }
  bad = memcmp(got, want, sizeof(want)) != 0;
  printf("score %d\nmatrix hash %u\n%s\n", got[COLS * COLS - 1], hash, bad ? "WRONG" : "ok");
  cudaFree(d_score);
  free(got);
  return bad;
}
