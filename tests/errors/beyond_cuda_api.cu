int main()
{
    cudaGraph_t graph;
//  ^ error: the graph API ('cudaGraph_t') is not supported
    cuInit(0);
//  ^ error: the driver API ('cuInit') is not supported
}
