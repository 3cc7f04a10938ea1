"""The kernel that shows whether a device works. The C library gets the same one."""

SOURCE = "kernel void probe(global int *answer) { *answer = 42 + get_global_id(0); }"
VULKAN_SOURCE = """kernel void probe(global int *answer)
{
    // Mesa's CPU driver of 2022 ends any loop after 65,535 trips.
    uint hash = get_global_id(0), trips = 0;
    for (; trips < 70000 + get_global_id(0) && hash != 7; trips++) hash = hash * 6 + 2;
    *answer = trips - 70000 + 42;
}"""
PTX = b""".version 6.3
.target sm_70
.address_size 64
.visible .entry probe(.param .u64 answer, .param .align 8 .b8 grid[40])
{ .reg .u64 address; ld.param.u64 address, [answer]; st.global.u32 [address], 42; ret; }
"""
ANSWER = 42
