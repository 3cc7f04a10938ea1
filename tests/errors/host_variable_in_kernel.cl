static int size = 4;
kernel void k(global int *x) { *x = size; }
//                                  ^ error: is a host variable; pass it as an argument
