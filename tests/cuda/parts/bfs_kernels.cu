// Breadth-first search kernels; the including file defines Node and MAX_THREADS_PER_BLOCK.
#ifndef BFS_KERNELS_CU
#define BFS_KERNELS_CU

__global__ void Expand(Node* nodes, int* edges, bool* frontier, int* cost, int level, int count)
{
	int tid = blockIdx.x * MAX_THREADS_PER_BLOCK + threadIdx.x;
	if (tid < count && frontier[tid])
	{
		Node node = nodes[tid];
		for (int e = node.first; e < node.first + node.degree; e++)
			atomicCAS(&cost[edges[e]], -1, level + 1);
	}
}

__global__ void Advance(bool* frontier, int* cost, int level, int* more, int count)
{
	int tid = blockIdx.x * MAX_THREADS_PER_BLOCK + threadIdx.x;
	bool fresh = tid < count && cost[tid] == level + 1;
	if (tid < count) frontier[tid] = fresh;
	if (__syncthreads_or(fresh) && threadIdx.x == 0) atomicExch(more, 1);
}

// Appends the unreached nodes to a list, with one global atomic per block.
__global__ void ListUnreached(const int* cost, int* list, int* length, int count)
{
	__shared__ int found, base;
	int tid = blockIdx.x * MAX_THREADS_PER_BLOCK + threadIdx.x;
	if (threadIdx.x == 0) found = 0;
	bool reached = tid >= count || cost[tid] >= 0;
	if (__syncthreads_and(reached)) return;
	int slot = reached ? -1 : atomicAdd(&found, 1);
	__syncthreads();
	if (threadIdx.x == 0) base = atomicAdd(length, found);
	__syncthreads();
	if (!reached) list[base + slot] = tid;
}

#endif
