// An array of device pointers, double2 arithmetic, __brev, __clz, sincosf and sincospi.
#include <complex>
#include <iostream>
#include <vector>
#include <cuda_runtime.h>
#include <vector_types.h>

using namespace std;

typedef double2 Complex;
const int N = 128;
const int BATCH = 5;

static __device__ inline Complex operator+(Complex a, Complex b)
{
    return make_double2(a.x + b.x, a.y + b.y);
}

static __device__ inline Complex operator-(Complex a, Complex b)
{
    return make_double2(a.x - b.x, a.y - b.y);
}

static __device__ inline Complex operator*(Complex a, Complex b)
{
    Complex c = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
    return c;
}

__host__ __device__ int toneOf(int signal) { return 3 + 11 * signal; }

__global__ void makeTones(Complex **signals)
{
    float s, c;
    int t = threadIdx.x, amplitude = blockIdx.x + 1;
    sincosf(6.2831853f * (toneOf(blockIdx.x) * t % N) / N, &s, &c);
    signals[blockIdx.x][t] = make_double2(amplitude * c + 0.125 * (t % 3), amplitude * s);
}

__device__ __noinline__ void butterfly(Complex &a, Complex &b, double halfTurns)
{
    Complex w;
    sincospi(halfTurns, &w.y, &w.x);
    Complex t = w * b;
    b = a - t;
    a = a + t;
}

__global__ void fft(Complex **signals, int n)
{
    extern __shared__ __align__(16) unsigned char raw[];
    Complex *s = reinterpret_cast<Complex *>(raw), *data = signals[blockIdx.x];
    const int bits = 31 - __clz(n), t = threadIdx.x;
    for (int i = t; i < n; i += blockDim.x) s[__brev(i) >> (32 - bits)] = data[i];
    for (int span = 1; span < n; span <<= 1) {
        __syncthreads();
        int k = t & (span - 1), i = 2 * (t - k) + k;
        butterfly(s[i], s[i + span], -double(k) / span);
    }
    __syncthreads();
    data[t] = s[t];
    data[t + n / 2] = s[t + n / 2];
}

int main()
{
    Complex *buffers[BATCH], **table;
    for (int b = 0; b < BATCH; b++) cudaMalloc((void **)&buffers[b], N * sizeof(Complex));
    cudaMalloc((void **)&table, sizeof(buffers));
    cudaMemcpy(table, buffers, sizeof(buffers), cudaMemcpyHostToDevice);
    makeTones<<<BATCH, N>>>(table);
    fft<<<BATCH, N / 2, N * sizeof(Complex)>>>(table, N);

    bool good = true;
    for (int b = 0; b < BATCH; b++) {
        vector<complex<double> > got(N), signal(N);
        cudaMemcpy(&got[0], buffers[b], N * sizeof(Complex), cudaMemcpyDeviceToHost);
        cudaFree(buffers[b]);
        for (int t = 0; t < N; t++)
            signal[t] = polar(b + 1.0, 2 * M_PI * toneOf(b) * t / N) + 0.125 * (t % 3);
        int peak = 0;
        for (int k = 0; k < N; k++) {
            complex<double> want = 0;
            for (int t = 0; t < N; t++) want += signal[t] * polar(1.0, -2 * M_PI * k * t / N);
            if (!(abs(want - got[k]) < 2e-3)) good = false;
            if (abs(got[k]) > abs(got[peak])) peak = k;
        }
        cout << "signal " << b << ": peak in bin " << peak << ", height " << lround(abs(got[peak]))
             << endl;
    }
    cudaFree(table);
    cout << (good ? "ok" : "WRONG") << endl;
    return good ? 0 : 1;
}
