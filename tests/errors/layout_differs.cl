#ifdef __OPENCL_VERSION__
#define REAL float
#else
#define REAL double
#endif
typedef struct { REAL x; } Point;
//^ line error: Point is laid out differently on the host and the device
kernel void k(Point p) {}
int main(void) { k<<<1>>>((Point){ 1 }); }
