int size = 3
//         ^ error: expected ';'
kernel void k(void) {}
