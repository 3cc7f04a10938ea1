struct Shape { __device__ virtual int sides() { return 3; } };
struct Base { int a; };
struct Derived : Base { int b; };
struct Flags { unsigned low : 4; };
struct Guard { int *p; __device__ ~Guard() { *p = 0; } };
struct Holder { int *p; };
__device__ int elsewhere(int);
__device__ int sum(int n) { return n ? n + sum(n - 1) : 0; }
//                                         ^ error: recursion ('sum') is not supported
__global__ void a(int *x) { *x = sum(*x); }
__global__ void b(Shape *s) {}
//                       ^ error: a class with virtual functions ('Shape') is not supported
__global__ void c(int *x) { Derived d; }
//                                  ^ error: inheritance ('Derived') is not supported
__global__ void d(int *x) { Flags f; }
//                                ^ error: a bit-field ('low') is not supported
__global__ void e(int *x) { Guard g = { x }; }
//                                ^ error: a destructor ('~Guard') is not supported
__global__ void f(int *x) { auto twice = [](int v) { return 2 * v; }; }
//                               ^ error: a lambda is not supported
__global__ void g(int *x) { int v[2] = {}; for (int each : v) *x += each; }
//                                         ^ error: a range-based for loop is not supported
__global__ void h(int *x, int (*f)(int)) { *x = f(1); }
//                              ^ error: a pointer to a function or member is not supported
__global__ void i(int *x) { *x = elsewhere(1); }
//                               ^ error: a function whose body is in no included file ('elsewhere')
__global__ void j(long double *x) {}
//                             ^ error: the type 'long double' is not supported
int main() {}
