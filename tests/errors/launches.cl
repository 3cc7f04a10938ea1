kernel void scale(global float *x, float by) {}
kernel void group(global int *x) { x[get_local_id(0)] = 0; }
kernel void shared(local int *scratch) {}
int main(void)
{
    scal<<<1, 1>>>(0, 1);
//  ^ error: unknown kernel 'scal'; did you mean 'scale'?
    scale<<<1, 1>>>(0);
//  ^ error: takes 2 arguments (x, by), not 1
    scale<<<1, 1>>(0, 1);
//       ^ error: never closed
    scale<<<1, 1>>>;
//                 ^ error: expected the kernel's arguments
    scale<<<>>>(0, 1);
//       ^ error: a launch is configured as
    scale<<<1, 2, 3, 4, 5>>>(0, 1);
//       ^ error: a launch is configured as
    group<<<64>>>(0);
//       ^ error: needs an explicit block, as in <<<grid, block>>>, because it calls get_local_id
    shared<<<1, 1>>>(0);
//  ^ error: gets its size from <<<grid, block, bytes>>>
    scale(0, 1);
//  ^ error: is a kernel: launch it as
}
