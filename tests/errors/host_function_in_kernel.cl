#include <stdio.h>
static void log_it(void) { puts("hello"); }
//                         ^ error: device code calls 'puts'
kernel void k(void) { log_it(); }
//                    ^ note: 'log_it' is device code because it is used here
