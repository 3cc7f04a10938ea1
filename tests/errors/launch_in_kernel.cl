kernel void inner(void) {}
kernel void outer(void) { inner<<<1>>>(); }
//                             ^ error: device code cannot launch a kernel
