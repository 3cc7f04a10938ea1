"""Random CUDA kernels that count on warps and barriers, each with a Python twin that gives its result.

A statement stands at a level: all of a block reaches it, or whole warps do, or single threads.
"""

import itertools
import random

BLOCK, WARP, THREAD = range(3)
MASK = 0xFFFFFFFF
PRELUDE = """
__device__ unsigned warp_sum(unsigned v, int width) {
    if (width == 1) return v;
    for (int by = width / 2; by; by /= 2) v += __shfl_xor_sync(~0u, v, by);
    return v;
}
__device__ unsigned exchange(unsigned v, unsigned from) {
    __shared__ unsigned slots[128];
    slots[threadIdx.x] = v;
    __syncthreads();
    v = slots[(threadIdx.x & ~31u) + from % 32];
    __syncthreads();
    return v;
}
"""
COLLECTIVES = {
    "__shfl_sync(~0u, {}, 5)": lambda v, i: v[5],
    "__shfl_sync(~0u, {}, 3, 8)": lambda v, i: v[i // 8 * 8 + 3],
    "__shfl_up_sync(~0u, {}, 3)": lambda v, i: v[i - 3 if i >= 3 else i],
    "__shfl_down_sync(~0u, {}, 2, 16)": lambda v, i: v[i + 2 if i % 16 < 14 else i],
    "__shfl_xor_sync(~0u, {}, 9)": lambda v, i: v[i ^ 9],
    "__ballot_sync(~0u, {} & 4)": lambda v, i: sum(bool(x & 4) << j for j, x in enumerate(v)),
    "__any_sync(~0u, {} % 40 == 0)": lambda v, i: int(any(x % 40 == 0 for x in v)),
    "__all_sync(~0u, {} % 40)": lambda v, i: int(all(x % 40 for x in v)),
    "warp_sum({}, 4)": lambda v, i: sum(v[i // 4 * 4 :][:4]) & MASK,
}
EXCHANGE = "exchange({}, threadIdx.x + 7)"
OPERATIONS = COLLECTIVES | {EXCHANGE: lambda v, i: v[(i + 7) % 32]}


class Kernel:
    def __init__(self, seed):
        self.random, self.numbers, self.name = random.Random(seed), itertools.count(), f"k{seed}"
        cuda, python = self.statements(BLOCK, None, 3)
        self.cuda = f"""__global__ void {self.name}(unsigned *out, int n) {{
            unsigned t = threadIdx.x, g = blockIdx.x, a = t * 7 + g, b = t ^ 21, c = 0;
            unsigned *own = out + g * blockDim.x + t;
            {cuda}
            *own = a + b * 3 + c * 5;
        }}"""
        lines = [
            "a, b, c = t * 7 + g, t ^ 21, 0",
            *python,
            "return (a + b * 3 + c * 5) & MASK",
            "yield",
        ]
        exec("def twin(t, g, n):\n" + "\n".join(indented(lines)), scope := {"MASK": MASK})
        self.twin = scope["twin"]

    def expected(self, grid, block, n):
        """Warps exchange nothing with each other, so each can run alone."""
        results = []
        for g, first in itertools.product(range(grid), range(0, block, 32)):
            lanes, answers = [self.twin(first + i, g, n) for i in range(32)], [None] * 32
            while asked := advance(lanes, answers, results):
                values = [value for _, value in asked]
                answers = [OPERATIONS[asked[0][0]](values, i) for i in range(32)]
        return results

    def number(self, level):
        """One that varies no more than `level` says."""
        choices = [["n", "g + n"], ["t / 32", "t / 32 + g"], ["t", "a", "b"]][level]
        text = f"({self.random.choice(choices)} + {self.random.randrange(5)})"
        return text, text.replace("/", "//").replace(")", " & MASK)")

    def statements(self, level, loop, depth):
        parts = [self.statement(level, loop, depth) for _ in range(self.random.randint(1, 4))]
        return " ".join(cuda for cuda, _ in parts), [line for _, lines in parts for line in lines]

    def statement(self, level, loop, depth):
        pick = self.random.choice
        kind = pick(
            ["plain", "plain", "meet", "meet", "jump"]
            + ["if", "loop", "loop", "switch"] * bool(depth)
        )
        target, source = pick("abc"), pick("abc")
        if kind == "meet" and level < THREAD:
            operation = pick([*COLLECTIVES, *[EXCHANGE] * 4 * (level == BLOCK)])
            value = f"(yield {operation!r}, {source})"
            cuda = operation.format(source)
            if operation != EXCHANGE and self.random.random() < 0.3:
                test, twin = self.number(WARP)
                cuda, value = f"({test} % 2 ? {cuda} : 1)", f"({value} if {twin} % 2 else 1)"
            return f"{target} += {cuda};", [f"{target} = ({target} + {value}) & MASK"]
        if kind == "jump":
            jump = pick(["break", "continue"]) if loop is not None and level <= loop else "return"
            test, twin = self.number(loop if jump != "return" else WARP)
            if jump != "return":
                return f"if ({test} % 3 == 0) {jump};", [f"if {twin} % 3 == 0: {jump}"]
            if level < THREAD:
                return f"if ({test} % 5 == 0) {{ *own = a; return; }}", [
                    f"if {twin} % 5 == 0: return a"
                ]
        if kind in ("if", "loop", "switch"):
            inner = self.random.randint(level, THREAD)
            return getattr(self, f"_{kind}")(inner, loop, depth - 1, *self.number(inner))
        if self.random.random() < 0.4:
            return f"{target}++;", [f"{target} = ({target} + 1) & MASK"]
        return f"{target} = {target} * 3 + {source};", [
            f"{target} = ({target} * 3 + {source}) & MASK"
        ]

    def _if(self, level, loop, depth, test, twin):
        (first, lines), (second, others) = (self.statements(level, loop, depth) for _ in range(2))
        python = [f"if {twin} % 3:", *indented(lines), "else:", *indented(others)]
        return f"if ({test} % 3) {{ {first} }} else {{ {second} }}", python

    def _loop(self, level, loop, depth, test, twin):
        body, lines = self.statements(level, level, depth)
        i = f"i{next(self.numbers)}"
        if self.random.random() < 0.5:
            cuda = f"for (int {i} = {test} % 4; {i} > 0; {i}--) {{ {body} }}"
            return cuda, [f"for {i} in range({twin} % 4):", *indented(lines)]
        cuda = f"int {i} = {test} % 3; do {{ {body} }} while ({i}--);"
        return cuda, [f"for {i} in range({twin} % 3 + 1):", *indented(lines)]

    def _switch(self, level, loop, depth, test, twin):
        (first, lines), (second, others) = (self.statements(level, None, depth) for _ in range(2))
        s = f"s{next(self.numbers)}"
        cuda = f"switch ({test} % 4) {{ case 0: {{ {first} }} case 2: {{ {second} }} break; default: c++; }}"
        python = [f"{s} = {twin} % 4", f"if {s} == 0:", *indented(lines), f"if {s} in (0, 2):"]
        return cuda, [*python, *indented(others), "else: c = (c + 1) & MASK"]


def indented(lines):
    return [f"    {line}" for line in lines]


def advance(lanes, answers, results):
    asked = []
    for lane, answer in zip(lanes, answers, strict=True):
        try:
            asked.append(lane.send(answer))
        except StopIteration as end:
            results.append(end.value)
    return asked
