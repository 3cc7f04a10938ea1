"""Seeded random Python kernels, compared with CPython: `random_python.py FIRST STOP`."""

import contextlib
import math
import random
import sys
import tempfile
import warnings
from string import Template

import numpy as np
from cpython import assert_as_in_cpython, in_cpython, module_of

import openclc_py as oc

HEAD = "import math\nimport numpy as np\nimport openclc_py as oc\n@oc.kernel(fuse=False)\n"
DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split()  # noqa: SIM905
OPERATORS = "+ - * + - * / // % // % << >> & | ^ < <= == != > and or".split()  # noqa: SIM905
ITEMS = 12


def random_values(rng, dtype):
    if dtype == "bool":
        return np.array([rng.random() < 0.5 for _ in range(ITEMS)])
    if "float" in dtype:
        return np.array(
            [rng.choice([rng.uniform(-9, 9), rng.randint(1, 4), -0.5]) for _ in range(ITEMS)], dtype
        )
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    small = [rng.choice([-1, 1] if low else [1]) * rng.randint(1, 70) for _ in range(ITEMS - 3)]
    return np.array([low or 1, high, rng.randint(low, high) or 1, *small], dtype)


def check_expressions(seed, count=40):
    """Each is built from earlier ones, and kept if CPython gives it one type and no error."""
    rng = random.Random(seed)
    arrays = {f"a_{dtype}": random_values(rng, dtype) for dtype in DTYPES}
    scalars = {
        "n": rng.choice([3, -7, 100, 1 << 33]),
        "f": rng.uniform(-3, 3),
        "m": np.int32(rng.randint(-9, 9) or 1),
    }
    leaves = [
        *(f"{name}[i]" for name in arrays),
        *scalars,
        "i",
        "(i - 5)",
        "(i + 1)",
        "2",
        "(-3)",
        "7",
        "0.5",
        "2.0",
        "True",
        "64",
    ]
    made = []

    def values_of(text):
        with warnings.catch_warnings(action="ignore"):
            code = compile(text, "", "eval")
            return [
                eval(code, {"np": np, "math": math, "i": i, **arrays, **scalars})
                for i in range(ITEMS)
            ]

    while len(made) < count:
        a, b, c = (rng.choice(made if made and rng.random() < 0.4 else leaves) for _ in range(3))
        form = rng.choice([
            *[f"($a {rng.choice(OPERATORS)} $b)"] * 9,
            f"({rng.choice(['-', '~', 'not ', '+'])}$a)", "abs($a)", f"($a ** {rng.choice([0, 1, 2])})",
            "($a if $c else $b)", "($a < $b <= $c)", f"{rng.choice(['min', 'max'])}($a, $b)",
            f"{rng.choice(['int', 'float', 'bool', 'round', 'math.floor', 'math.ceil', 'np.float32'])}($a)",
        ])  # fmt: skip
        text = Template(form).substitute(a=a, b=b, c=c)
        with contextlib.suppress(ArithmeticError, TypeError, ValueError):
            values, operands = values_of(text), [values_of(each) for each in (a, b)]
            # A kernel gives a choice one type for both sides, even if these values take only one.
            is_choice = any(word in form for word in (" if ", " and ", " or ", "min(", "max("))
            kinds = {type(each) for each in [*values, *(operands[0] + operands[1]) * is_choice]}
            divisors = operands[1] if form in ("($a // $b)", "($a % $b)") else [1]
            fits = all(abs(each) < 1 << 62 for each in values if type(each) is int)
            if len(kinds) == 1 and len(text) < 300 and fits and all(divisors):
                made.append(text)
    outputs = [np.zeros(ITEMS, np.array(values_of(each)).dtype) for each in made]
    names = ", ".join([*arrays, *scalars, *(f"out{k}" for k in range(count))])
    lines = "".join(f"    out{k}[i] = {text}\n" for k, text in enumerate(made))
    kernel = module_of(f"{HEAD}def k({names}):\n    i = oc.global_id(0)\n{lines}").k
    kernel.over(ITEMS)(*arrays.values(), *scalars.values(), *outputs)
    for text, found in zip(made, outputs, strict=True):
        np.testing.assert_array_equal(
            found, np.array(values_of(text), found.dtype), f"{seed}: {text}"
        )


class _Program:
    """Integer code whose indices may leave their arrays, and whose values may pass 32 bits."""

    def __init__(self, rng):
        self.rng, self.lines, self.names = rng, [], ["i", "n", "u", "v"]

    def number(self, depth=2):
        rng = self.rng
        if not depth or rng.random() < 0.3:
            return rng.choice(
                [*self.names, *self.names, "len(x)", "g.shape[1]", "0", "1", "2", "-1"]
            )
        a, b = self.number(depth - 1), self.number(depth - 1)
        return rng.choice([
            f"({a} + {b})", f"({a} - {b})", f"({a} + 1)", f"({a} * {rng.choice([2, -3, 70001])} % 4000000007)",
            f"({a} // {rng.choice([2, -3])})", f"({a} % {rng.choice(['3', '-4', 'len(x)'])})", f"({a} >> 1)",
            f"({a} & {b})", f"({a} ^ {b})", f"min({a}, {b})", f"max({a}, {b})", f"abs({a})", f"(-{a})",
            f"({a} if {self.test(0)} else {b})", f"int(x[{a} % 5])",
        ])  # fmt: skip

    def test(self, depth=1):
        a, b = self.number(depth), self.number(depth)
        plain = f"{a} {self.rng.choice(['<', '<=', '>', '>=', '==', '!='])} {b}"
        if depth and self.rng.random() < 0.4:
            return self.rng.choice(
                [
                    f"not {plain}",
                    f"({plain} or {self.test(0)})",
                    f"(0 <= {a} < len(x) and x[{a}] > 0)",
                ]
            )
        return plain

    def block(self, indent, *, in_loop):
        rng, outer = self.rng, [*self.names]
        for _ in range(rng.randint(1, 3) + 2 * (indent == 1)):
            own, a, variable = f"k{len(self.lines)}", self.number(), rng.choice("uv")
            add = lambda *texts: self.lines.extend("    " * indent + each for each in texts)  # noqa: E731
            choice = rng.randrange(11 if indent < 4 else 6)
            if choice < 2:
                add(
                    f"{variable} = {a}"
                    if choice
                    else f"{variable} += {rng.choice(['1', '-1', 'n'])}"
                )
            elif choice == 2:
                add(f"out[i] = (out[i] * 3 + {a}) % 1000000007")
            elif choice == 3:
                guard = rng.choice(
                    [
                        f"0 <= {a} < len(x)",
                        f"-3 <= {a} <= len(x) - 1",
                        f"0 < {a} + 1 <= len(x)",
                        f"abs({a}) <= n",
                    ]
                )
                add(f"if {guard}:", f"    out[i] += x[{a}]")
            elif choice == 4:
                add(
                    f"out[i] += g[{a} % 3, min(max({self.number()}, {rng.choice([0, -2])}), {rng.choice(['n', '3'])})]"
                )
            elif choice == 5:
                add(
                    f"if {self.test()}:",
                    f"    {rng.choice(['break', 'continue'] if in_loop else ['return'])}",
                )
            elif choice < 8:
                add(f"if {self.test()}:")
                self.block(indent + 1, in_loop=in_loop)
                add("else:")
                self.block(indent + 1, in_loop=in_loop)
            else:
                start, stop = f"{a} % 4", rng.choice(["n", "len(x)", "i", "-2", "5"])
                if choice == 8:
                    add(
                        f"{own} = {start}",
                        f"while {own} < {stop}:",
                        f"    {own} += {rng.choice([1, 2])}",
                    )
                else:
                    add(
                        f"for {own} in range({start}, {stop}, {rng.choice(['1', '2', '-1', 'n % 3 + 1'])}):"
                    )
                self.names = [*outer, own, own]
                add(*[f"    out[i] += x[{own}]"] * (rng.random() < 0.4))
                self.block(indent + 1, in_loop=True)
                self.names = outer
                add(*[f"out[i] += x[{stop} - 1] + ({stop} - 3) // 2"] * (rng.random() < 0.3))


def check_program(seed):
    """Gives how many of its launches had to fail."""
    rng, failures = random.Random(seed), 0
    program = _Program(rng)
    program.block(1, in_loop=False)
    body = "\n".join(["    i, u, v = oc.global_id(0), 0, n", *program.lines, "    out[i] += u - v"])
    kernel = module_of(f"{HEAD}def k(out, x, g, n):\n{body}\n").k
    for length, n in ((9, 3), (rng.randint(5, 8), rng.randint(-3, 10))):
        arguments = (
            np.zeros(7, np.int64),
            np.arange(length, dtype=np.int32) * 5 - 11,
            np.arange(15).reshape(3, 5),
            n,
        )
        try:
            in_cpython(kernel, 7, *arguments)
        except IndexError:
            failures += 1
            try:
                kernel.over(7)(*arguments)
            except oc.KernelError as error:
                assert "IndexError" in str(error)
            else:
                raise AssertionError(f"{seed}: no error from\n{body}") from None
        else:
            assert_as_in_cpython(kernel, 7, *arguments)
    return failures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for each in range(*map(int, sys.argv[1:3])):
            print(each, end=" ", flush=True)
            check_expressions(each)
            check_program(each)
