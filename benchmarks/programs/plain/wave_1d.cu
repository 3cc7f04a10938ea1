// The leapfrog scheme for a vibrating string with fixed ends and the given number of points.
// sizes: gpu 65536 3000000, cpu 10000 400000
#include "../timing.h"

const int STEPS = 200;

__global__ void leapfrog(double *next, const double *now, const double *past, double courant2,
                         unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (i == 0 || i == n - 1) {
        next[i] = 0.0;
    } else {
        next[i] = 2.0 * now[i] - past[i] + courant2 * (now[i + 1] - 2.0 * now[i] + now[i - 1]);
    }
}

int main(int argc, char **argv)
{
    const unsigned n = size_argument(argc, argv);
    const double courant = 0.9;

    // A standing wave, because the scheme's own frequency for it is known exactly.
    const double wavenumber = PI * (n / 23 + 1) / (n - 1);
    const double frequency = 2 * asin(courant * sin(wavenumber / 2));
    Array<double> first(n), second(n), third(n);
    for (unsigned i = 1; i + 1 < n; i++) {
        second[i] = sin(wavenumber * i);
        first[i] = second[i] * cos(frequency);
    }

    Array<double> *past, *now, *next;
    auto reset = [&] {
        past = &first, now = &second, next = &third;
        past->upload();
        now->upload();
    };
    measure(reset, [&] {
        for (int step = 0; step < STEPS; step++) {
            leapfrog<<<blocks_for(n, 256), 256>>>(next->device, now->device, past->device,
                                                  courant * courant, n);
            std::swap(past, now);
            std::swap(now, next);
        }
    });

    now->download();
    for (size_t i : sample(n, 2000))
        expect("u", i, now->host[i], sin(wavenumber * i) * cos(frequency * STEPS), 1e-7);
    return report(*now);
}
