#ifdef cl_khr_fp64
typedef double real;
#else
typedef float real;
//^ line error: real is laid out differently on the host and the device
#endif
kernel void k(global real *x) {}
int main(void) { real *x = 0; k<<<1>>>((void *)x); }
