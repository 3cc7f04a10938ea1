/* The kernels of ordinary_kernels.py. Each also takes the shape of its first array. */

kernel void saxpy(float a, global const float *x, global const float *y, global float *out, int n)
{
    int i = get_global_id(0);
    if (i < n) out[i] = a * x[i] + y[i];
}

kernel void matmul(global const float *a, global const float *b, global float *c, int n, int m)
{
    int i = get_global_id(0), j = get_global_id(1);
    if (i < n && j < n) {
        float total = 0;
        for (int k = 0; k < m; k++) total += a[i * m + k] * b[k * n + j];
        c[i * n + j] = total;
    }
}

kernel void matvec(global const float *a, global const float *x, global float *y, int n, int m)
{
    int i = get_global_id(0);
    if (i < n) {
        float total = 0;
        for (int k = 0; k < m; k++) total += a[i * m + k] * x[k];
        y[i] = total;
    }
}

kernel void transpose(global const float *src, global float *dst, int height, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (y < height && x < width) dst[x * height + y] = src[y * width + x];
}

kernel void heat(global const float *old, global float *next, float rate, int height, int width)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (0 < y && y < height - 1 && 0 < x && x < width - 1) {
        float around = old[i - width] + old[i + width] + old[i - 1] + old[i + 1];
        next[i] = old[i] + rate * (around - 4 * old[i]);
    }
}

kernel void blur(global const float *src, global float *dst, int radius, int height, int width)
{
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    if (x >= width || y >= height) return;
    float total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            if (0 <= y + dy && y + dy < height && 0 <= x + dx && x + dx < width) {
                total += src[(y + dy) * width + x + dx];
                count++;
            }
    dst[y * width + x] = total / count;
}

kernel void histogram(global const float *x, global int *counts, int n)
{
    int i = get_global_id(0);
    if (i < n) atomic_inc(&counts[(int)(x[i] * 256)]);
}

kernel void nbody(global const float *at, global float *pull, int n, int m)
{
    int i = get_global_id(0);
    if (i < n) {
        float ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            float dx = at[j * m] - at[i * m], dy = at[j * m + 1] - at[i * m + 1];
            float dz = at[j * m + 2] - at[i * m + 2];
            float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
            float weight = inverse * inverse * inverse;
            ax += dx * weight;
            ay += dy * weight;
            az += dz * weight;
        }
        pull[i * m] = ax;
        pull[i * m + 1] = ay;
        pull[i * m + 2] = az;
    }
}

kernel void mandelbrot(global int *image, int most, int height, int width)
{
    int x = get_global_id(0), y = get_global_id(1), steps = 0;
    if (x < width && y < height) {
        double cx = 3.0 * x / width - 2, cy = 2.0 * y / height - 1, zx = 0, zy = 0;
        while (steps < most && zx * zx + zy * zy <= 4) {
            double next = zx * zx - zy * zy + cx;
            zy = zx * zy + zy * zx + cy;
            zx = next;
            steps++;
        }
        image[y * width + x] = steps;
    }
}

kernel void block_sums(global const float *x, global float *sums, int n)
{
    local float tile[256];
    int i = get_global_id(0), t = get_local_id(0);
    tile[t] = i < n ? x[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 128; stride > 0; stride /= 2) {
        if (t < stride) tile[t] += tile[t + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) sums[get_group_id(0)] = tile[0];
}
