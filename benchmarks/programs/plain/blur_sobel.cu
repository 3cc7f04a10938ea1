// A box blur and then Sobel's edge filter on an 8-bit image of the given width, in 4:3 format.
// sizes: gpu 1280 8000, cpu 512 2400
#include "../timing.h"

typedef unsigned char pixel;

__host__ __device__ int clamp_to(int value, int size)
{
    return value < 0 ? 0 : value >= size ? size - 1 : value;
}

__global__ void box_blur(const pixel *in, pixel *out, int width, int height, int radius)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    int sum = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            sum += in[clamp_to(y + dy, height) * width + clamp_to(x + dx, width)];
        }
    }
    out[y * width + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
}

__global__ void sobel(const pixel *in, pixel *out, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;

    int p = y * width + x;
    int gx = in[p - width + 1] + 2 * in[p + 1] + in[p + width + 1] - in[p - width - 1]
             - 2 * in[p - 1] - in[p + width - 1];
    int gy = in[p + width - 1] + 2 * in[p + width] + in[p + width + 1] - in[p - width - 1]
             - 2 * in[p - width] - in[p - width + 1];
    out[p] = min(abs(gx) + abs(gy), 255);
}

int main(int argc, char **argv)
{
    const int width = size_argument(argc, argv), height = width - width / 4;
    const int radius = width < 4000 ? 4 : 5; // A finer scan needs a wider blur.
    Array<pixel> image(width * height), blurred(width * height), edges(width * height);
    Random random(12);
    for (pixel &value : image.host) value = random.below(256);
    image.upload();

    dim3 block(32, 32), grid(blocks_for(width, 32), blocks_for(height, 32));
    auto launch = [&] {
        box_blur<<<grid, block>>>(image.device, blurred.device, width, height, radius);
        sobel<<<grid, block>>>(blurred.device, edges.device, width, height);
    };
    measure([&] { edges.clear(); }, launch);

    blurred.download();
    edges.download();
    for (size_t at : sample(width * height, 2000)) {
        int x = at % width, y = at / width, sum = 0, count = 0, gx = 0, gy = 0;
        for (int v = y - radius; v <= y + radius; v++)
            for (int u = x - radius; u <= x + radius; u++, count++)
                sum += image[clamp_to(v, height) * width + clamp_to(u, width)];
        expect("blurred", at, blurred[at], sum / count, 0);
        if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
            for (int dy = -1; dy <= 1; dy++) {
                for (int dx = -1; dx <= 1; dx++) {
                    gx += dx * (2 - abs(dy)) * blurred[(y + dy) * width + x + dx];
                    gy += dy * (2 - abs(dx)) * blurred[(y + dy) * width + x + dx];
                }
            }
        }
        expect("edges", at, edges[at], std::min(abs(gx) + abs(gy), 255), 0);
    }
    return report(blurred, edges);
}
