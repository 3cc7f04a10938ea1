"""A failed assertion stops its work-item, and is raised at the next wait on its stream."""

import gc
import pickle
import threading
from functools import cache

import numpy as np
import pytest
from helpers import openclc, python, write

import openclc_py as oc

pytestmark = pytest.mark.device

SOURCE = """\
kernel void put(global int *x, int bad)
{
    int i = get_global_id(0);
    assert(i != bad && "100% \\"sure\\"??/ \u00e9");
    x[i] = 1;
}
int checked(int value, int bad) { assert(value != bad); return value; }
kernel void through_helper(global int *x, int bad)
{
    for (int k = 0; k < 2; k++) x[get_global_id(0)] = bad < 0 ? 1 : 1 + 0 * checked(get_global_id(0), bad);
}
kernel void with_barriers(global int *x, int bad)
{
    local int part[8];
    int i = get_local_id(0);
    part[i] = 1;
    for (int round = 0; round < 3; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (round == 1) checked(get_global_id(0), bad);
    }
    x[get_global_id(0)] = part[7 - i];
}
void opaque(int value, int bad) { __typeof__(bad) same = bad; assert(value != same); }
kernel void beyond_the_tree(global int *x, int bad) { opaque(get_global_id(0), bad); }
kernel void plain(global int *x) { x[get_global_id(0)] = 2; }
"""
module = cache(lambda check=False: oc.compile(SOURCE, check=check))


def fail_on(stream=None):
    x = oc.zeros(16, np.int32)
    module().put[2, 8, 0, stream](x, 5)
    return x


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("name, line", [("put", 4), ("through_helper", 7), ("with_barriers", 7)])
def test_only_the_failing_work_item_stops(name, line, check):
    kernel, x = getattr(module(check), name), oc.zeros(16, np.int32)
    kernel[2, 8](x, 11)
    with pytest.raises(oc.KernelError, match=f"<string>:{line}: kernel {name}: ") as raised:
        x.get()
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kernel, error.lineno, error.work_item) == (name, line, (11, 0, 0))
    assert error.index is None
    assert x.get().tolist() == [1] * 11 + [0] + [1] * 4
    kernel[2, 8](x, 99)
    assert x.get().all()


def test_a_helper_with_a_barrier_may_return_a_const_typedef():
    source = """typedef const int C;
        C f(C x) { assert(x < 9); barrier(CLK_LOCAL_MEM_FENCE); return x + 1; }
        kernel void k(global int *x) { x[get_global_id(0)] = f(get_global_id(0)); }"""
    oc.compile(source).k[1, 4](x := np.zeros(4, np.int32))
    assert x.tolist() == [1, 2, 3, 4]


def test_the_message_has_the_expression_as_written():
    with pytest.raises(oc.KernelError) as raised:
        module().put.over(8)(np.zeros(8, np.int32), 5)
    assert str(raised.value) == (
        "<string>:4: kernel put: work-item (5, 0, 0):"
        ' assertion `i != bad && "100% \\"sure\\"??/ \u00e9"` failed'
    )


def test_code_that_the_tree_cannot_hold_still_reports():
    module().beyond_the_tree.over(8)(oc.zeros(8, np.int32), 3)
    with pytest.raises(oc.KernelError, match=r":23: .*\(3, 0, 0\): assertion `value != same`"):
        oc.synchronize()


@pytest.mark.parametrize("check", [False, True])
def test_a_helper_that_cannot_be_inlined_still_reports(check):
    source = """
        __device__ int *first(int *p, int n) { assert(n > 0); return p; }
        __global__ void k(int *x, int n)
        {
            if (threadIdx.x > 5) return;
            __syncthreads();
            (threadIdx.x == 2 ? first(x, n) : x)[threadIdx.x] = 1;
        }"""
    k, x = oc.compile(source, language="cuda", check=check).k, np.zeros(8, np.int32)
    k[1, 8](x, 1)
    assert x.sum() == 6
    with pytest.raises(oc.KernelError, match=r":2: kernel k: work-item \(2, 0, 0\)"):
        k[1, 8](x, 0)


def test_a_fault_belongs_to_its_stream():
    first, second = oc.Stream(), oc.Stream()
    fail_on(first)
    module().put[1, 8, 0, second](oc.zeros(8, np.int32), 99)
    second.synchronize()
    with pytest.raises(oc.KernelError):
        first.record().wait()
    oc.synchronize()


def test_a_fault_outlives_its_stream_and_its_module():
    with oc.Stream() as stream:
        oc.compile("kernel void gone(int n) { assert(n); }").gone.over(1)(0)
    del stream
    gc.collect()
    with oc.Stream():
        assert not oc.zeros(40, np.int32).get().any()
    with pytest.raises(oc.KernelError, match="kernel gone"):
        oc.synchronize()
    oc.synchronize()


def test_each_replay_of_a_graph_reports():
    with oc.Graph() as graph:
        fail_on()
    oc.synchronize()
    for stream in (oc.current_stream(), oc.Stream(), oc.current_stream()):
        graph.replay(3, stream=stream)
        with pytest.raises(oc.KernelError):
            stream.synchronize()
    oc.synchronize()


def test_threads_on_their_own_streams_get_their_own_faults():
    found = {}

    def work(bad):
        with oc.Stream():
            x, found[bad] = oc.zeros(8, np.int32), []
            for _ in range(50):
                module().put[1, 8](x, bad)
                try:
                    x.get()
                except oc.KernelError as error:
                    found[bad].append(error.work_item[0])

    threads = [threading.Thread(target=work, args=(bad,)) for bad in (1, 2, 99)]
    for step in (threading.Thread.start, threading.Thread.join):
        [*map(step, threads)]
    assert found == {1: [1] * 50, 2: [2] * 50, 99: []}


@pytest.mark.parametrize("language, kernel", [("opencl", "kernel"), ("cuda", "__global__")])
def test_ndebug_removes_it_and_the_mailbox(language, kernel):
    source = f"#include <assert.h>\n{kernel} void k(int n) {{ assert(n > 0); }}"
    for text, defines in ((source, {"NDEBUG": None}), (f"#define NDEBUG\n{source}", {})):
        k = oc.compile(text, defines=defines, language=language).k
        assert [param.name for param in k._start().kernel.params] == ["n"]
    oc.compile(source, language=language).k[1, 1](0)
    with pytest.raises(oc.KernelError, match=r":2: .*assertion `n > 0` failed"):
        oc.synchronize()


def test_a_fault_that_nothing_waits_for_fails_the_script():
    script = """
        import openclc_py as oc
        oc.compile("kernel void k(int n) { assert(n); }").k.over(1)(0)
        print("end")
    """
    result = python(script, status=1)
    assert result.stdout == "end\n" and "assertion `n` failed" in result.stderr


def test_a_c_host_stops_at_the_kernels_line():
    write(
        "app.cl",
        """\
        #include <assert.h>
        #include <openclc_rt.h>
        #include <stdio.h>
        int positive(int n) { assert(n > 0); return n; }
        kernel void k(global int *x, int n) { *x = positive(n); }
        int main(int argc, char **argv)
        {
            int *x = oclcMalloc(sizeof *x);
            k<<<1>>>(x, positive(1) - 1);
            if (argc > 1) oclcDeviceSynchronize();
            oclcFree(x);
            puts("end");
        }
        """,
    )
    message = "app.cl:4: error: kernel k: work-item (0, 0, 0): assertion `n > 0` failed\n"
    for arguments, printed in ((["--", "wait"], ""), ([], "end\n")):
        result = openclc("run", "app.cl", *arguments, status=1)
        assert (result.stdout, result.stderr) == (printed, message)


def test_a_cuda_host_gets_cudas_error_and_goes_on():
    write(
        "app.cu",
        """\
        #include <cassert>
        #include <cstdio>
        __global__ void sum(int *x, int bad)
        {
            __shared__ int part[64];
            part[threadIdx.x] = 1;
            assert(threadIdx.x != bad);
            for (int step = 32; step; step /= 2) {
                __syncthreads();
                if (threadIdx.x < step) part[threadIdx.x] += part[threadIdx.x + step];
            }
            if (threadIdx.x == 0) *x = part[0];
        }
        int main()
        {
            int *x, total;
            cudaStream_t a, b;
            cudaEvent_t done;
            cudaMalloc(&x, 8);
            cudaStreamCreate(&a), cudaStreamCreate(&b), cudaEventCreate(&done);
            sum<<<1, 64, 0, a>>>(x, 40);
            sum<<<1, 64, 0, b>>>(x + 1, 99);
            printf("%d ", cudaStreamSynchronize(b));
            printf("%d ", cudaStreamSynchronize(a) == cudaErrorAssert);
            sum<<<1, 64, 0, a>>>(x, 41);
            cudaEventRecord(done, a);
            sum<<<1, 64, 0, b>>>(x + 1, 99);
            printf("%d ", cudaEventSynchronize(done));
            sum<<<1, 64, 0, b>>>(x, 42);
            cudaStreamDestroy(b), cudaStreamCreate(&b);
            sum<<<1, 64, 0, b>>>(x + 1, 99);
            printf("%d ", cudaStreamSynchronize(b));
            printf("%d ", cudaMemcpy(&total, x, 4, cudaMemcpyDeviceToHost));
            sum<<<1, 64>>>(x, 99);
            printf("%d ", cudaMemcpy(&total, x, 4, cudaMemcpyDeviceToHost));
            printf("%d", total);
        }
        """,
    )
    result = openclc("run", "app.cu")
    assert result.stdout == "0 1 710 0 710 0 64"
    assert result.stderr.splitlines() == [
        f"app.cu:7: error: kernel sum: work-item ({item}, 0, 0): assertion `threadIdx.x != bad` failed"
        for item in (40, 41, 42)
    ]
