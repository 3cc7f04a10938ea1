#include <initializer_list>
struct Shape { __device__ virtual int sides() { return 3; } };
struct Base { int a; };
struct Derived : virtual Base { int b; };
struct Made { int a; __device__ Made(int v) : a(v) {} };
struct Heir : Made { using Made::Made; };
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
//                                  ^ error: virtual inheritance ('Derived') is not supported
__global__ void d(int *x) { Flags f; }
//                                ^ error: a bit-field ('low') is not supported
__global__ void e(int *x) { Guard g = { x }; }
//                                ^ error: a destructor ('~Guard') is not supported
__global__ void f(int *x) { int v[2] = {}; *x = [v] { return v[0]; }(); }
//                                              ^ error: capturing an array by value ('v') is not supported
__global__ void g(int *x) { for (int each : { 1, 2 }) *x += each; }
//                          ^ error: a range-based for loop over 'std::initializer_list<int>'
__global__ void k(int *x) { Heir h(1); }
//                               ^ error: an inherited constructor is not supported
__global__ void h(int *x, int (*f)(int)) { *x = f(1); }
//                              ^ error: a pointer to a function or member is not supported
__global__ void i(int *x) { *x = elsewhere(1); }
//                               ^ error: a function whose body is in no included file ('elsewhere')
__global__ void j(long double *x) {}
//                             ^ error: the type 'long double' is not supported
__global__ void m(int *x) { switch (++*x; *x) {} }
//                          ^ error: a first statement in a switch's parentheses is not supported
struct Two { int a, b = a + 1; __device__ int next() { return Two{ b }.b; } };
//                      ^ error: a default value that uses another member is not supported
__global__ void n(Two *x) { x->next(); }
struct Product { int v; template <class T> __device__ Product(T a, T b) : v(a * b) {} };
__global__ void o(int *x) { Product p[] = { { 3, 4 } }; }
//                                  ^ error: a choice of constructor inside braces
template <class F> __global__ void l(F f) { f(); }
//                                     ^ error: a lambda from host code is not supported
int main() { l<<<1, 1>>>([] __device__ {}); }
