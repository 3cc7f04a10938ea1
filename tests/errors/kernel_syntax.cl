#define TWICE(x) (2 * (x))
kernel void k(global int *x)
{
    x[0]   =   TWICE(x[1])   +   missing;
//                               ^ error: undeclared identifier 'missing'
    x[0] = 1
//          ^ error: expected ';'
}
int main(void) {}
