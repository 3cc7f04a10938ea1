kernel void promised(int n);
int main(void) { promised<<<1>>>(1); }
//               ^ error: no file in this program defines kernel 'promised'
