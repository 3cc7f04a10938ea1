struct Holder { int *p; };
__global__ void k(Holder h) { __shared__ int s[4]; h.p = s; }
//                                                 ^ error: would point to both global and shared memory
int main() {}
