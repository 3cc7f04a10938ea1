__global__ void k(int *x) {}
int main()
{
    float *wrong = nullptr;
    k<<<1, 1>>>(wrong);
//  ^ line error: 'float*' to 'int*'
    return undeclared;
//         ^ error: 'undeclared' was not declared
}
