#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void a() { cg::this_grid().sync(); }
//                                    ^ error: a barrier for the whole grid is not supported
__global__ void b() { cg::tiled_partition<64>(cg::this_thread_block()); }
//                        ^ error: a tile other than 1, 2, 4, 8, 16 or 32 threads is not supported
__global__ void c() { cg::this_cluster(); }
//                        ^ error: this part of cooperative groups ('this_cluster') is not supported
int main() {}
