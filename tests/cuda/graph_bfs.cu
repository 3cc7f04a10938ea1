// Kernels in an included .cu file, bool arrays, __syncthreads_or/and and atomic list appends.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <cuda.h>

#define MAX_THREADS_PER_BLOCK 128
#define NODES 3000

struct Node
{
	int first;
	short degree;
};

#include "parts/bfs_kernels.cu"

static Node h_nodes[NODES];
static int h_edges[NODES * 8], h_cost[NODES], h_list[NODES], ref[NODES], queue[NODES];

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

static void* upload(const void* src, size_t bytes)
{
	void* p;
	cudaMalloc(&p, bytes);
	cudaMemcpy(p, src, bytes, cudaMemcpyHostToDevice);
	return p;
}

int main(int argc, char** argv)
{
	unsigned seed = 5;
	int edge_count = 0;
	for (int i = 0; i < NODES; i++)
	{
		h_nodes[i].first = edge_count;
		h_nodes[i].degree = 2 + i % 6;
		for (int e = 0; e < h_nodes[i].degree; e++)
			h_edges[edge_count++] = ((seed = seed * 69069u + 1) >> 12) % NODES;
		h_cost[i] = ref[i] = i == 0 ? 0 : -1;
	}

	static bool h_frontier[NODES] = { true };
	int level = 0, more = 0, length;
	Node* d_nodes = (Node*) upload(h_nodes, sizeof(h_nodes));
	int* d_edges = (int*) upload(h_edges, sizeof(int) * edge_count);
	int* d_cost = (int*) upload(h_cost, sizeof(h_cost));
	int* d_list = (int*) upload(h_list, sizeof(h_list));
	int* d_word = (int*) upload(&more, sizeof(int));
	bool* d_frontier = (bool*) upload(h_frontier, sizeof(h_frontier));

	dim3 grid(NODES / MAX_THREADS_PER_BLOCK + 1, 1, 1);
	dim3 threads(MAX_THREADS_PER_BLOCK, 1, 1);
	do
	{
		cudaMemset(d_word, 0, sizeof(int));
		Expand<<< grid, threads, 0 >>>(d_nodes, d_edges, d_frontier, d_cost, level, NODES);
		Advance<<< grid, threads, 0 >>>(d_frontier, d_cost, level++, d_word, NODES);
		cudaMemcpy(&more, d_word, sizeof(int), cudaMemcpyDeviceToHost);
	}
	while (more && level < NODES);
	ListUnreached<<< grid, threads >>>(d_cost, d_list, d_word, NODES);
	cudaMemcpy(&length, d_word, sizeof(int), cudaMemcpyDeviceToHost);
	cudaMemcpy(h_list, d_list, sizeof(h_list), cudaMemcpyDeviceToHost);
	cudaMemcpy(h_cost, d_cost, sizeof(h_cost), cudaMemcpyDeviceToHost);
	cudaFree(d_nodes); cudaFree(d_edges); cudaFree(d_cost);
	cudaFree(d_list); cudaFree(d_word); cudaFree(d_frontier);

	int tail = 1, sum = 0;
	for (int head = 0; head < tail; head++)
		for (int u = queue[head], e = 0; e < h_nodes[u].degree; e++)
		{
			int v = h_edges[h_nodes[u].first + e];
			if (ref[v] < 0) { ref[v] = ref[u] + 1; queue[tail++] = v; }
		}
	bool bad = length != NODES - tail || memcmp(ref, h_cost, sizeof(ref)) != 0;
	qsort(h_list, NODES - tail, sizeof(int), compare);
	for (int i = 0, k = 0; i < NODES; i++)
	{
		if (ref[i] < 0 && h_list[k++] != i) bad = true;
		sum += h_cost[i];
	}
	printf("%d nodes, %d edges, %d levels\n", NODES, edge_count, level);
	printf("cost sum %d, unreached %d, first %d\n", sum, length, h_list[0]);
	printf("%s\n", bad ? "WRONG" : "ok");
	return bad;
}
