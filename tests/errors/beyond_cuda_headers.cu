#include <thrust/sort.h>
//       ^ error: Thrust ('thrust/sort.h') is not supported
int main() {}
