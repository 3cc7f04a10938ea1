// float3 and float4 with overloaded operators, rsqrtf and an extern __shared__ float4 tile.
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <vector>

#define HD inline __host__ __device__
const int kBodies = 200, kThreads = 64, kSteps = 4;
constexpr float kSoftening = 0.25f, kDt = 0.01f;
static_assert(sizeof(float3) == 12 && sizeof(float4) == 16, "vector layout");

HD float3 operator-(float3 a, float3 b) { return make_float3(a.x - b.x, a.y - b.y, a.z - b.z); }
HD float3 operator*(const float3 &a, float s) { return make_float3(a.x * s, a.y * s, a.z * s); }
HD float3 &operator+=(float3 &a, const float3 &b) { a.x += b.x; a.y += b.y; a.z += b.z; return a; }
HD void operator+=(float4 &a, float3 b) { a.x += b.x; a.y += b.y; a.z += b.z; }
HD float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HD float3 xyz(const float4 &p) { return {p.x, p.y, p.z}; }

HD float3 pull(float4 self, float4 other) {
  float3 r = xyz(other) - xyz(self);
#ifdef __CUDA_ARCH__
  float inv = rsqrtf(dot(r, r) + kSoftening);
#else
  float inv = 1.0f / sqrtf(dot(r, r) + kSoftening);
#endif
  return r * (other.w * inv * inv * inv);
}

__global__ void __launch_bounds__(64, 2) kick(const float4 *__restrict__ pos, float3 *vel, int n) {
  extern __shared__ float4 tile[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 self = pos[min(i, n - 1)];
  float3 acc = {0.0f, 0.0f, 0.0f};
  for (int base = 0; base < n; base += blockDim.x) {
    int j = base + threadIdx.x;
    tile[threadIdx.x] = j < n ? pos[j] : make_float4(0, 0, 0, 0);  // massless padding
    __syncthreads();
#pragma unroll 8
    for (int k = 0; k < blockDim.x; k++) acc += pull(self, tile[k]);
    __syncthreads();
  }
  if (i < n) vel[i] += acc * kDt;
}

__global__ void drift(float4 *pos, const float3 *vel, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) pos[i] += vel[i] * kDt;
}

int main() {
  std::vector<float4> pos(kBodies), gotPos(kBodies);
  std::vector<float3> vel(kBodies), gotVel(kBodies);
  for (int i = 0; i < kBodies; i++) {
    pos[i] = make_float4(i % 7 - 3.0f, i % 11 * 0.5f, i % 13 * 0.25f, 0.5f + i % 3);
    vel[i] = make_float3(0.125f * (i % 5), -0.25f, 0.0f);
  }
  float4 *dPos;
  float3 *dVel;
  cudaMalloc(&dPos, kBodies * sizeof(float4));
  cudaMalloc(&dVel, kBodies * sizeof(float3));
  cudaMemcpy(dPos, &pos[0], kBodies * sizeof(float4), cudaMemcpyHostToDevice);
  cudaMemcpy(dVel, &vel[0], kBodies * sizeof(float3), cudaMemcpyHostToDevice);

  int blocks = (kBodies + kThreads - 1) / kThreads;
  for (int step = 0; step < kSteps; step++) {
    kick<<<blocks, kThreads, kThreads * sizeof(float4)>>>(dPos, dVel, kBodies);
    drift<<<blocks, kThreads>>>(dPos, dVel, kBodies);
    for (int i = 0; i < kBodies; i++) {
      float3 acc = make_float3(0, 0, 0);
      for (const float4 &other : pos) acc += pull(pos[i], other);
      vel[i] += acc * kDt;
    }
    for (int i = 0; i < kBodies; i++) pos[i] += vel[i] * kDt;
  }
  cudaMemcpy(&gotPos[0], dPos, kBodies * sizeof(float4), cudaMemcpyDeviceToHost);
  cudaMemcpy(&gotVel[0], dVel, kBodies * sizeof(float3), cudaMemcpyDeviceToHost);
  cudaFree(dPos);
  cudaFree(dVel);

  int bad = 0;
  double kinetic = 0;
  for (int i = 0; i < kBodies; i++) {
    float3 dp = xyz(gotPos[i]) - xyz(pos[i]), dv = gotVel[i] - vel[i];
    if (!(dot(dp, dp) + dot(dv, dv) < 1e-8f) || gotPos[i].w != pos[i].w) bad++;
    kinetic += 0.5 * gotPos[i].w * dot(gotVel[i], gotVel[i]);
  }
  printf("body 0 at %.2f %.2f %.2f\n", gotPos[0].x, gotPos[0].y, gotPos[0].z);
  printf("kinetic energy %.0f\n%s\n", kinetic, bad ? "WRONG" : "ok");
  return bad ? 1 : 0;
}
