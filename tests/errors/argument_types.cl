typedef struct { int a; } Pair;
kernel void k(global float *x, int n) {}
void wrong(int *integers, float *reals, Pair pair)
{
    k<<<1>>>(integers, 1);
//           ^ error: incompatible pointer type
    k<<<1>>>(7, 1);
//           ^ error: integer
    k<<<1>>>(reals, reals);
//                  ^ error: pointer
    k<<<1>>>(reals, pair);
//                  ^ error: incompatible type
}
