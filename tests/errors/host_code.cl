#include <stddef.h>
kernel void k(global int *x) {}
int main(void)
{
    int *x   =   NULL;   k<<<1,   1>>>(x);   return   missing;
//                                                    ^ error: missing
}
