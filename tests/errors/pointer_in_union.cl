typedef union { global int *p; long n; } Either;
kernel void k(Either e) {}
//          ^ error: union with a pointer
