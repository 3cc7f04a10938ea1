float clamp(float x, float low, float high) { return x < lo ? low : x; }
//                                                       ^ error: undeclared identifier 'lo'
kernel void k(global float *x) { *x = clamp(*x, 0.0f, 1.0f); }
