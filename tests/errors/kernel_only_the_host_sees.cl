#include <stdio.h>
#ifdef EOF
kernel void k(void) {}
//          ^ error: under a condition that holds only on the host
#endif
