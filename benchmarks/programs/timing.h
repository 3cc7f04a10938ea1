// What the benchmark programs share: inputs, timing and the final report.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <vector>

const double PI = 3.14159265358979323846;

inline void require(cudaError_t status)
{
    if (status == cudaSuccess) return;
    printf("CUDA error: %s\n", cudaGetErrorString(status));
    exit(1);
}

static int timed_runs = 3;

inline int size_argument(int argc, char **argv)
{
    int size = argc > 1 ? atoi(argv[1]) : 0;
    if (argc > 2) timed_runs = atoi(argv[2]);
    if (size > 0 && timed_runs > 0) return size;
    printf("usage: %s SIZE [RUNS] (line 2 of the source suggests sizes)\n", argv[0]);
    exit(1);
}

inline unsigned blocks_for(size_t count, unsigned block) { return (count + block - 1) / block; }

// A linear congruential generator: cheap, and the same on every host.
struct Random {
    uint64_t state;

    explicit Random(uint64_t seed) { state = seed * 0x9e3779b97f4a7c15ull; }

    uint32_t bits()
    {
        state = state * 6364136223846793005ull + 1442695040888963407ull;
        return state >> 32;
    }

    int below(int limit) { return (uint64_t)bits() * limit >> 32; }

    // A multiple of 2^-24 in [0, 1).
    float uniform() { return (int)(bits() >> 8) * (1.0f / 16777216); }

    template <class T> void fill(std::vector<T> &values, float low, float high)
    {
        for (T &value : values) value = low + (high - low) * uniform();
    }
};

// An array on the host and its twin on the device, both zero at first.
template <class T> struct Array {
    std::vector<T> host;
    T *device;

    explicit Array(size_t count)
        : host(count)
    {
        require(cudaMalloc((void **)&device, bytes()));
        clear();
    }
    Array(const Array &) = delete;
    ~Array() { cudaFree(device); }

    size_t bytes() const { return host.size() * sizeof(T); }
    T &operator[](size_t i) { return host[i]; }
    void clear() { require(cudaMemset(device, 0, bytes())); }
    void upload() { require(cudaMemcpy(device, host.data(), bytes(), cudaMemcpyHostToDevice)); }
    void download() { require(cudaMemcpy(host.data(), device, bytes(), cudaMemcpyDeviceToHost)); }
};

// Prints the median time of the runs of `launch` after a warm-up; `reset` precedes each, untimed.
template <class Reset, class Launch> void measure(Reset reset, Launch launch)
{
    cudaEvent_t start, stop;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&stop));
    std::vector<float> times(1 + timed_runs);
    for (float &time : times) {
        reset();
        require(cudaDeviceSynchronize());
        require(cudaEventRecord(start));
        launch();
        require(cudaEventRecord(stop));
        require(cudaEventSynchronize(stop));
        require(cudaGetLastError());
        require(cudaEventElapsedTime(&time, start, stop));
    }
    require(cudaEventDestroy(start));
    require(cudaEventDestroy(stop));
    std::sort(times.begin() + 1, times.end());
    printf("milliseconds %.4f\n", times[1 + timed_runs / 2]);
}

// Written so that a NaN fails too.
inline void expect(const char *what, size_t index, double got, double wanted, double tolerance)
{
    if (fabs(got - wanted) <= tolerance) return;
    printf("wrong: %s[%zu] is %.12g, not %.12g within %g\n", what, index, got, wanted, tolerance);
    exit(1);
}

// Indices to check. The two ends are among them because faulty bounds show there.
inline std::vector<size_t> sample(size_t count, int how_many = 200)
{
    Random random(count);
    std::vector<size_t> indices = { 0, count - 1 };
    while ((int)indices.size() < how_many) indices.push_back(random.below(count));
    return indices;
}

inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ull;
    return hash ^ hash >> 32;
}

inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t count)
{
    const char *bytes = (const char *)data;
    uint64_t word;
    for (; count >= 8; bytes += 8, count -= 8) {
        memcpy(&word, bytes, 8);
        hash = hash_word(hash, word);
    }
    word = 0;
    memcpy(&word, bytes, count);
    return hash_word(hash, word);
}

// Ends a program whose checks have passed. The outputs must have been downloaded.
template <class... T> int report(const Array<T> &...outputs)
{
    require(cudaDeviceSynchronize());
    require(cudaGetLastError());
    uint64_t hash = 1;
    ((hash = hash_bytes(hash, outputs.host.data(), outputs.bytes())), ...);
    printf("checksum %016llx\nok\n", (unsigned long long)hash);
    return 0;
}
