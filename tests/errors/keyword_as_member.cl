typedef struct { int local; int other; } Pair;
//               ^ error: 'local' is a keyword in device code
kernel void k(global Pair *x) { x->other = 1; }
