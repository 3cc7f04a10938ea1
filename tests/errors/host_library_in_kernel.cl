#include <stdlib.h>
kernel void k(global int *x) { x[0] = rand(); }
//                                    ^ error: a host library's functions cannot run on the device
