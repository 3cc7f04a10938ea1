"""Streams, threads, tasks and processes."""

import asyncio
import gc
import signal
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from helpers import python
from stalling import stalling

import openclc_py as oc
from openclc_py.runtime import lifetime
from openclc_py.runtime.discovery import under_opencl

pytestmark = pytest.mark.device

SOURCE = """
kernel void append(global int *x, int digit) { *x = *x * 10 + digit; }
kernel void copy(global const int *from, global int *to) { *to = *from; }
kernel void spin(global uint *x, ulong rounds) { uint v = *x; while (rounds--) v = v * v + 12345; *x = v; }
"""


@pytest.fixture(scope="module")
def mod():
    module = oc.compile(SOURCE)
    # CUDA's driver waits for every stream before it loads a kernel, even for a stalled one.
    module.append[1, 1](number(), 0)
    module.copy[1, 1](number(), number())
    module.spin[1, 1](oc.zeros(1, np.uint32), 1)
    return module


@pytest.fixture
def stalled():
    with stalling(oc.Stream()) as stream_and_release:
        yield stream_and_release


def number(value=0):
    return oc.array([value], np.int32)


def test_a_launch_does_not_block_and_another_stream_waits_for_it(mod, stalled):
    (stream, release), x, other = stalled, number(), oc.Stream()
    mod.append[1, 1, 0, stream](x, 1)
    with other:
        mod.append[1, 1](x, 2)
    done = other.record()
    time.sleep(0.1)
    assert not done.is_done
    release()
    assert x.get()[0] == 12 and done.wait() is None and done.is_done


def test_a_dropped_array_is_not_reused_early(mod, stalled):
    (stream, release), source, target = stalled, oc.array(np.full(777, 5, np.int32)), number()
    handle = source._memory.handle
    mod.copy[1, 1, 0, stream](source, target)
    del source
    reused = oc.zeros(777, np.int32)
    assert reused._memory.handle is handle
    time.sleep(0.1)
    release()
    assert target.get()[0] == 5 and not reused.get().any()


def test_synchronize_covers_a_dropped_stream(mod):
    x = oc.zeros(1, np.uint32)
    with oc.Stream() as stream:
        mod.spin[1, 1](x, 50_000_000)
    last, x._memory.stream = stream.record(), None
    last.stream = oc.current_stream()
    del stream
    oc.synchronize()
    assert last.is_done


def test_events_order_and_time(mod, stalled):
    (stream, release), other, x = stalled, oc.Stream(), oc.zeros(1, np.uint32)
    other.wait(stream.record())
    start = other.record()
    mod.spin[1, 1, 0, other](x, 5_000_000)
    stop = oc.Event().record(other)
    time.sleep(0.05)
    assert not start.is_done
    release()
    assert 0.0005 < start.seconds_until(stop) < 30


def test_threads_never_mix_their_arguments(mod):
    """The first thread is held between setting its arguments and enqueueing, while another tries."""
    first, second = number(), number()
    mod.append[1, 1](number(), 0)
    is_inside = threading.Event()

    def hold(frame, event, argument):
        """Stops at the last line before the driver's call, with the arguments set."""
        is_set = frame.f_code.co_filename == "<enqueue>" and frame.f_lineno == launching_line
        if is_set and not is_inside.is_set():
            is_inside.set()
            time.sleep(0.2)
        return hold

    def intrude():
        is_inside.wait(5)
        with oc.Stream():
            mod.append[1, 1](second, 2)

    launching_line = {"cuda": 7, "opencl": 11, "vulkan": 14}[oc.device().backend]
    intruder = threading.Thread(target=intrude)
    intruder.start()
    sys.settrace(hold)
    mod.append[1, 1](first, 1)
    sys.settrace(None)
    intruder.join()
    assert is_inside.is_set()
    assert (first.get()[0], second.get()[0]) == (1, 2)


def test_many_threads_share_one_array():
    add, total = oc.compile("kernel void k(global int *x, int by) { *x += by; }").k, number()

    def work(by):
        with oc.Stream():
            for _ in range(300):
                add[1, 1](total, by)

    threads = [threading.Thread(target=work, args=(by,)) for by in (1, 10, 100, 1000)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    sys.setswitchinterval(interval)
    assert total.get()[0] == 300 * 1111


def test_the_current_stream_belongs_to_a_thread_or_a_task():
    async def task(stream):
        with stream:
            await asyncio.sleep(0.01)
            return oc.current_stream()

    async def both():
        return await asyncio.gather(*map(task, streams))

    streams, default, seen = [oc.Stream(), oc.Stream()], oc.current_stream(), []
    assert asyncio.run(both()) == streams
    with streams[0]:
        thread = threading.Thread(target=lambda: seen.append(oc.current_stream()))
        thread.start()
        thread.join()
    assert seen == [default] and oc.current_stream() is default


@pytest.mark.not_on_vulkan("it shares no memory with pyopencl")
def test_a_launch_runs_where_its_arrays_are(mod):
    context = cl.Context([under_opencl(oc.device()).handle])
    elsewhere = oc.Stream(cl.CommandQueue(context)).device
    with elsewhere:
        far = number(1)
    near = number(2)
    mod.append[1, 1](far, 3)
    mod.copy[1, 1](far, on_host := np.zeros(1, np.int32))
    assert far.device is elsewhere and on_host[0] == 13
    with pytest.raises(oc.DeviceError, match=r"cannot be used on|is on"):
        mod.copy[1, 1](far, near)
    with oc.device(), pytest.raises(oc.DeviceError, match="cannot be used on"):
        mod.append[1, 1](far, 1)
    near.set(far)
    assert near.get()[0] == 13


def test_a_graph_replays_what_it_recorded(mod):
    x, y = number(), number()
    with oc.Graph() as graph:
        mod.append[1, 1](x, 1)
        mod.append.over(1)(x, 2)
        mod.copy[1, 1](number_kept := x[:], y)
        with pytest.raises(oc.Error, match="cannot be recorded"):
            x.get()
        with pytest.raises(oc.Error, match="NumPy argument cannot be recorded"):
            mod.append[1, 1](np.zeros(1, np.int32), 1)
    del number_kept
    assert len(graph) == 3 and x.get()[0] == 0
    graph.replay(2)
    mod.append[1, 1, 0, oc.Stream()](x, 9)
    graph.replay(stream=oc.Stream())
    graph.replay(0)
    assert y.get()[0] == 1212912


def test_a_graph_records_the_work_of_every_stream(mod):
    x, stream = number(), oc.Stream()
    with oc.Graph() as graph:
        mod.append[1, 1, 0, stream](x, 1)
        with stream:
            mod.append[1, 1](x, 2)
        with oc.device():
            mod.append[1, 1](x, 3)
        with pytest.raises(oc.Error, match="cannot be recorded"):
            stream.record()
    assert len(graph) == 3 and x.get()[0] == 0
    graph.replay()
    assert x.get()[0] == 123


def test_small_numpy_inputs_do_not_block(mod, stalled):
    (stream, release), x, source = stalled, number(), np.array([4], np.int32)
    mod.copy[1, 1, 0, stream](source, x)
    source[0] = 5
    release()
    assert x.get()[0] == 4


@pytest.mark.opencl
def test_pyopencl_waits_for_a_launch_on_any_of_its_queues(mod, stalled):
    (stream, release), queue = stalled, oc.Stream().queue
    x = cl.array.to_device(queue, np.ones(1, np.int32))
    for _ in range(20):
        mod.append[1, 1, 0, stream](x, 0)
        mod.copy[1, 1, 0, stream](np.array([7], np.int32), x)
    threading.Timer(0.1, release).start()
    assert x.with_queue(oc.Stream().queue).get()[0] == 7


@pytest.mark.opencl
def test_memory_is_shared_with_several_queues(mod, stalled):
    (stream, release), x = stalled, number(1)
    first = x.to_pyopencl()
    with stream:
        second = x.to_pyopencl()
    assert second.queue == stream.queue != first.queue
    cl.enqueue_fill_buffer(second.queue, second.base_data, np.int32(2), 0, 4)
    mod.append[1, 1](x, 3)
    threading.Timer(0.1, release).start()
    assert first.get()[0] == second.get()[0] == 23


@pytest.mark.opencl
def test_an_adopted_context_is_not_kept(mod):
    def use_one():
        context = cl.Context([oc.device().handle])
        with oc.Stream(cl.CommandQueue(context)) as stream:
            mod.append[1, 1](x := number(), 1)
            assert x.get()[0] == 1
        return weakref.ref(stream.device)

    first, _ = use_one(), use_one()
    gc.collect()
    assert first() is None


def test_ctrl_c_during_the_wait_at_exit():
    script = f"""if True:
        import atexit, signal, numpy as np, openclc_py as oc
        signal.signal(signal.SIGINT, signal.default_int_handler)
        oc.compile({SOURCE!r}).spin[1, 1](oc.zeros(1, np.uint32), 1 << 34)
        atexit.register(print, "leaving", flush=True)
    """
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "leaving\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == -signal.SIGINT
        finally:
            process.kill()


def test_the_exit_waits_again_once_interrupted_work_is_done(mod, stalled, monkeypatch):
    def interrupt(block):
        raise KeyboardInterrupt

    stream, release = stalled
    mod.append[1, 1, 0, stream](number(), 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("openclc_py.runtime.waiting._block_interruptibly", interrupt)
        stream.synchronize()
    assert lifetime._has_given_up_work(stream.device)
    release()
    stream.device.driver_api.block_until(stream.end)
    assert not lifetime._has_given_up_work(stream.device)


def test_a_long_replay():
    add, total = oc.compile("kernel void k(global int *x) { *x += 1; }").k, number()
    with oc.Graph() as graph:
        add.over(1)(total)
    graph.replay(5000)
    assert total.get()[0] == 5000


def test_use_after_fork_raises_and_never_hangs():
    script = f"""
        import os, sys, warnings, numpy as np, openclc_py as oc
        warnings.simplefilter("ignore", DeprecationWarning)
        mod, x = oc.compile({SOURCE!r}), oc.zeros(1, np.int32)
        mod.append[1, 1](x, 1)
        if (child := os.fork()) == 0:
            uses = [x.get, lambda: mod.append[1, 1](x, 1), lambda: mod.copy[1, 1](x, x), lambda: oc.empty(1)]
            for use in [*uses, oc.synchronize, oc.Stream, oc.devices]:
                try:
                    use()
                except oc.DeviceError as error:
                    print("spawn" in str(error), end=" ")
            sys.exit(0)
        print(os.waitpid(child, 0)[1], x.get()[0])
    """
    assert python(script, timeout=60).stdout == "True " * 7 + "0 1\n"


@pytest.mark.parametrize(
    "wait", ["oc.synchronize()", "x.get()", "mod.spin[1, 1](np.zeros(1, np.uint32), 1)"]
)
def test_ctrl_c_interrupts_a_wait(wait):
    script = f"""if True:
        import signal, numpy as np, openclc_py as oc
        signal.signal(signal.SIGINT, signal.default_int_handler)
        mod, x = oc.compile({SOURCE!r}), oc.zeros(1, np.uint32)
        mod.spin[1, 1](np.zeros(1, np.uint32), 1)
        mod.spin[1, 1](x, 1 << 34)
        try:
            print("waiting", flush=True)
            {wait}
        except KeyboardInterrupt:
            print("interrupted", flush=True)
    """
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "waiting\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
            assert process.wait(5) == 0
        finally:
            process.kill()


def test_what_is_dropped_in_a_cycle_can_be_reused(mod):
    cycle = [oc.zeros(555, np.int32), oc.Stream()]
    mod.append[1, 1, 0, cycle[1]](cycle[0], 1)
    cycle.append(cycle)
    del cycle
    gc.collect()
    oc.synchronize()
    assert oc.array(np.full(555, 7, np.int32)).get()[-1] == 7


@pytest.mark.opencl
@pytest.mark.parametrize("way", ["launch", "fill", "graph"])
def test_the_host_stays_near_the_device(mod, stalled, way):
    """A driver would queue a million commands, and keep memory for each."""
    (stream, release), x, other, count = stalled, number(), number(), 0
    with oc.Graph() as graph:
        mod.copy[1, 1](x, x)
    actions = {"launch": lambda: mod.copy[1, 1](x, x), "fill": lambda: x.fill(0)}

    def enqueue():
        nonlocal count
        with stream:
            for count in range(6000):  # noqa: B007
                actions.get(way, graph.replay)()

    thread, earlier = threading.Thread(target=enqueue), -1
    thread.start()
    while count < 1000 or count > earlier:
        earlier = count
        time.sleep(0.1)
    assert count < 4200
    # Other streams go on meanwhile.
    mod.append[1, 1](other, 7)
    assert other.get()[0] == 7
    release()
    thread.join()
    assert count == 5999
