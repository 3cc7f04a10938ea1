__global__ void k(int *x) { __shared__ int s; int *to = *x ? x : &s; atomicAdd(to, 1); }
//                                                                             ^ error: an atomic is not supported on a pointer that can lead to several kinds of memory
int main() {}
