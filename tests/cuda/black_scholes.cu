// The maths library in float and double, fast intrinsics, overloads and a __constant__ struct.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define gpuCheck(ans) gpuAssert((ans), __LINE__)
inline void gpuAssert(cudaError_t code, int line)
{
    if (code == cudaSuccess) return;
    printf("call on line %d failed\nWRONG\n", line);
    exit(1);
}

struct Market { float rate, volatility; };
struct Option { float spot, strike, years; char kind; };
struct Quote { double precise; float fast, gamma; int cents; };

__constant__ Market market;
__device__ const float kInvSqrt2Pi = 0.39894228f;

__device__ float normalCdf(float x) { return 0.5f * (1.0f + erff(x * 0.70710678f)); }
__host__ __device__ double normalCdf(double x) { return 0.5 * erfc(-x / sqrt(2.0)); }

__host__ __device__ double price(const Option &o, const Market &m, double *d1Out = NULL)
{
    double spread = m.volatility * sqrt(double(o.years)), sign = o.kind == 'C' ? 1 : -1;
    double d1 = (log(double(o.spot) / o.strike) +
                 (m.rate + pow(double(m.volatility), 2.0) / 2) * o.years) / spread;
    if (d1Out) *d1Out = d1;
    return sign * (o.spot * normalCdf(sign * d1) -
                   o.strike * exp(-double(m.rate) * o.years) * normalCdf(sign * (d1 - spread)));
}

__global__ void priceOptions(const Option *options, Quote *quotes, int n)
{
    for (int i = threadIdx.x + blockDim.x * blockIdx.x; i < n; i += blockDim.x * gridDim.x) {
        const Option o = options[i];
        float spread = market.volatility * sqrtf(o.years);
        float drift = fmaf(0.5f, powf(market.volatility, 2.0f), market.rate);
        float d1 = __fdividef(__logf(o.spot / o.strike) + drift * o.years, spread);
        float bond = o.strike * __expf(-market.rate * o.years);
        float call = o.spot * normalCdf(d1) - bond * normalCdf(d1 - spread);
        Quote q;
        switch (o.kind) {
        case 'C': q.fast = call; break;
        case 'P': q.fast = fmaxf(call - o.spot + bond, 0.0f); break;
        default: q.fast = -1.0f;
        }
        q.gamma = kInvSqrt2Pi * expf(-0.5f * d1 * d1) / (o.spot * spread);
        q.precise = price(o, market);
        q.cents = __float2int_rn(fabsf(o.spot - o.strike) * 100.0f);  // exact, with ties to even
        quotes[i] = q;
    }
}

int main()
{
    const int n = 2000;
    const Market today = {0.03f, 0.35f};
    Option *options = new Option[n], *d_options;
    Quote *quotes = new Quote[n], *d_quotes;
    for (int i = 0; i < n; i++)
        options[i] = {20 + i % 161 * 0.125f, 22.0f + i % 17, 0.25f * (1 + i % 12), "CP"[i % 2]};

    gpuCheck(cudaMalloc(&d_options, n * sizeof(Option)));
    gpuCheck(cudaMalloc(&d_quotes, n * sizeof(Quote)));
    gpuCheck(cudaMemcpyToSymbol(market, &today, sizeof(Market)));
    gpuCheck(cudaMemcpy(d_options, options, n * sizeof(Option), cudaMemcpyHostToDevice));
    priceOptions<<<6, 100>>>(d_options, d_quotes, n);
    gpuCheck(cudaPeekAtLastError());
    gpuCheck(cudaMemcpy(quotes, d_quotes, n * sizeof(Quote), cudaMemcpyDeviceToHost));

    int bad = 0, cents = 0;
    double book = 0, fast = 0;
    for (int i = 0; i < n; i++) {
        const Option &o = options[i];
        double d1, want = price(o, today, &d1);
        double gamma = exp(-d1 * d1 / 2) / (sqrt(2 * M_PI * o.years) * o.spot * today.volatility);
        bad += !(fabs(quotes[i].precise - want) < 1e-9 && fabs(quotes[i].fast - want) < 1e-3);
        bad += !(fabs(quotes[i].gamma - gamma) < 1e-4);
        bad += quotes[i].cents != lrint(fabs(o.spot - o.strike) * 100.0);
        book += quotes[i].precise;
        fast += quotes[i].fast;
        cents += quotes[i].cents;
    }
    printf("book value %.2f\nmean fast price %.2f\ncents %d\n", book, fast / n, cents);
    gpuCheck(cudaFree(d_options));
    gpuCheck(cudaFree(d_quotes));
    delete[] options;
    delete[] quotes;
    puts(bad ? "WRONG" : "ok");
    return bad != 0;
}
