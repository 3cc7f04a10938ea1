#ifdef __OPENCL_VERSION__
#error not for the device
//^ line error: not for the device
#endif
kernel void k(void) {}
