kernel void k(int n) {}
int main(void)
{
    int n = get_global_id(0);
//          ^ error: host code calls 'get_global_id', which only a kernel can
    n = 1;   k<<<n,   1>>>(n)
//                           ^ error: expected ';'
    return 0;
}
