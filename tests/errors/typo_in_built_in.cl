kernel void k(global float *x) { x[get_globalid(0)] = 1; }
//                                 ^ error: did you mean 'get_global_id'?
