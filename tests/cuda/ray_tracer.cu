// Structs with constructors, methods and operators; enums, references and a constant scene.
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

namespace rt {

struct Vec {
    double x, y, z;
    Vec() = default;
    __host__ __device__ Vec(double a, double b, double c) : x(a), y(b), z(c) {}
    __host__ __device__ Vec operator+(const Vec& o) const { return {x + o.x, y + o.y, z + o.z}; }
    __host__ __device__ Vec operator-() const { return Vec(-x, -y, -z); }
    __host__ __device__ Vec operator-(const Vec& o) const { return *this + -o; }
    __host__ __device__ Vec operator*(double s) const { return Vec(x * s, y * s, z * s); }
    __host__ __device__ double dot(const Vec& o) const { return x * o.x + y * o.y + z * o.z; }
    __host__ __device__ Vec unit() const { return *this * (1 / sqrt(dot(*this))); }
};

struct Ray {
    Vec from, dir;
    __host__ __device__ Ray(const Vec& f, const Vec& d) : from(f), dir(d.unit()) {}
    __host__ __device__ Vec at(double t) const { return from + dir * t; }
};

enum Material { MATTE, MIRROR, LAMP };

struct Sphere {
    Vec centre;
    double radius;
    Material material;
    __host__ __device__ bool hit(const Ray& r, double& nearest, double epsilon = 1e-6) const {
        const Vec oc = centre - r.from;
        const double b = oc.dot(r.dir), disc = b * b - oc.dot(oc) + radius * radius;
        if (disc < 0) return false;
        const double t = b - sqrt(disc);
        if (t < epsilon || t >= nearest) return false;
        nearest = t;
        return true;
    }
};

constexpr int kSpheres = 4, kWidth = 60, kHeight = 44;
__constant__ Sphere scene[kSpheres];

__host__ __device__ double shade(const Sphere* spheres, int px, int py) {
    Ray ray(Vec(0, 0, 0), Vec(px - kWidth / 2 + 0.37, kHeight / 2 - py - 0.41, 50));
    double weight = 1;
    for (int bounce = 0; bounce < 4; ++bounce) {
        const Sphere* found = nullptr;
        double t = 1e30;
        for (int i = 0; i < kSpheres; ++i)
            if (spheres[i].hit(ray, t)) found = &spheres[i];
        if (!found) break;
        const Vec p = ray.at(t), n = (p - found->centre).unit();
        switch (found->material) {
            case MIRROR:
                ray = Ray(p, ray.dir - n * (2 * n.dot(ray.dir)));
                weight *= 0.8;
                continue;
            case MATTE:
                weight *= fmax(0.1, n.dot(Vec(1, 2, -1).unit()));
                // fall through
            case LAMP:
                return weight;
        }
    }
    return weight * 0.2 * (1 + ray.dir.y);
}

__global__ void render(double* image) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < kWidth && y < kHeight) image[y * kWidth + x] = shade(scene, x, y);
}

}  // namespace rt

int main() {
    using namespace rt;
    const Sphere spheres[kSpheres] = {{Vec(-1.1, 0, 5), 1.0, MIRROR}, {Vec(1.2, 0, 4), 0.9, MATTE},
                                      {Vec(0, 1.6, 6), 0.6, LAMP}, {Vec(0, -51, 5), 50, MATTE}};
    cudaMemcpyToSymbol(rt::scene, spheres, sizeof(spheres));
    std::vector<double> image(kWidth * kHeight);
    double* pixels;
    cudaMalloc(&pixels, image.size() * sizeof(double));
    render<<<dim3((kWidth + 7) / 8, (kHeight + 7) / 8), dim3(8, 8)>>>(pixels);
    cudaMemcpy(image.data(), pixels, image.size() * sizeof(double), cudaMemcpyDeviceToHost);
    cudaFree(pixels);

    int bad = 0;
    for (int i = 0; i < kWidth * kHeight; ++i)
        bad += !(std::abs(image[i] - shade(spheres, i % kWidth, i / kWidth)) < 1e-7);
    for (int y = 8; y < kHeight && !bad; y += 7) {
        std::string line;
        for (int x = 0; x < kWidth; ++x) line += ".:-+*#"[int(image[y * kWidth + x] * 5.9)];
        std::cout << line << std::endl;
    }
    std::cout << (bad ? "WRONG" : "ok") << std::endl;
    return bad ? 1 : 0;
}
