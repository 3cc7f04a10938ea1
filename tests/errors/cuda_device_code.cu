#include <vector>
int on_host() { return 1; }
__global__ void k(int *x) { *x = on_host(); }
//                               ^ error: no matching function for call to 'on_host'
__global__ void m(int *x) { *x = missing; }
//                               ^ error: use of undeclared identifier 'missing'
template <class T> __global__ void t(T *x) { x->nothing(); }
//                                            ^ error: member reference base type 'int' is not a structure
int main() { t<<<1, 1>>>((int *)0); }
