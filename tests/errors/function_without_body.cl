float elsewhere(float x);
kernel void k(global float *x) { *x = elsewhere(*x); }
//                                    ^ error: has no body in this file
