__global__ void a(float *x, cudaTextureObject_t image) {}
//                          ^ error: texture or surface memory ('cudaTextureObject_t') is not supported
__global__ void b(__half *x) {}
//                ^ error: half precision ('__half') is not supported
__global__ void c() { c<<<1, 1>>>(); }
//                     ^ error: dynamic parallelism (a launch from device code) is not supported
__global__ void d(void **x) { *x = malloc(4); }
//                                 ^ error: 'malloc' is not supported in device code
__global__ void e(float *x) { *x = __fadd_rd(*x, 1); }
//                                 ^ error: this intrinsic ('__fadd_rd') is not supported
int main() {}
