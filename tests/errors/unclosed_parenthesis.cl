kernel void k(global int *x) { x[0] = min(1, 2; }
//                                       ^ error: this '(' is never closed
