kernel void k(global int *x) {
//                           ^ error: this '{' is never closed
int main(void) {}
