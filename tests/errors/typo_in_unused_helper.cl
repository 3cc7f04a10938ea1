void unused(global float *x) { x[index] = 0; }
//                               ^ error: undeclared identifier 'index'
kernel void k(void) {}
