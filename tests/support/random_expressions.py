"""Random expressions that mix C's scalar types, constants and vectors, with no undefined result.

`python random_expressions.py FIRST STOP DEVICE DEVICE` compares two devices on those seeds.
"""

import random
import sys
import warnings

import numpy as np

import openclc_py as oc

NARROW = ["bool", "char", "uchar", "short", "ushort"]
INTEGERS = [*NARROW, "int", "uint", "long", "ulong"]
REALS = ["float", "double"]
WHOLE_CONSTANTS = [
    *("0", "1", "3u", "7", "9L", "255", "256", "40000", "0x7fffffff", "0x80000000", "4294967295u"),
    *("5000000000", "0xffffffffffffffffUL", "'z'", "true", "sizeof(short)", "LOW", "BYTE", "WIDE"),
]
REAL_CONSTANTS = ["0.0f", "0.1f", "0.3", "1e10f", "2.5f", "THIRD"]
HEAD = """\
#pragma OPENCL FP_CONTRACT OFF
enum { LOW = -5 };
constant uchar BYTE = 200;
constant long WIDE = -9;
constant float THIRD = 1 / 3.0;
kernel void k(global const long *in, global long *out)
{
    in += 16 * get_global_id(0), out += get_global_id(0);
"""
ITEMS, COUNT = 16, 40
WORDS = np.random.default_rng(0).integers(-(2**63), 2**63, 16 * ITEMS)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_constant = False

    def pick(self, choices):
        return self.random.choice(choices)

    def leaf(self, constants, types):
        is_literal = self.is_constant or self.random.random() < 0.3
        return self.pick(constants) if is_literal else f"{self.pick('aab')}_{self.pick(types)}"

    def integer(self, depth):
        if not depth:
            return self.leaf(WHOLE_CONSTANTS, INTEGERS)
        a, b, pick = self.integer(depth - 1), self.integer(depth - 1), self.pick
        tested = self.number(depth - 1)
        forms = [
            f"({pick(INTEGERS)})({a})",
            f"{pick('~!+')}({a})",
            f"({tested} {pick(['<', '>=', '==', '&&', '||'])} {self.number(depth - 1)})",
            f"({tested} != 0 ? {a} : {b})",
            f"({a} {pick('/%')} ({pick(INTEGERS[1:])})(({b} & 63) + 2))",
            f"({a} {pick(['>>', '&', '|', '^'])} {b})",
            f"(({pick(['uint', 'ulong'])}){a} {pick(['<<', *'+-*'])} ({pick(NARROW)}){b})",
            f"(({pick(NARROW)}){a} {pick('+-')} ({pick([*NARROW, 'uint'])}){b})",
            f"({{ {pick(INTEGERS)} t{depth} = {a}; t{depth} {pick(['^', '|', '>>'])}= {b}; t{depth}; }})",
        ]
        return pick(forms[:-1] if self.is_constant else forms)

    def real(self, depth):
        if not depth:
            return self.leaf(REAL_CONSTANTS, REALS)
        a, b = self.real(depth - 1), self.number(depth - 1)
        forms = [
            f"({self.pick(REALS)})({b})",
            f"({self.integer(depth - 1)} ? {a} : {b})",
            f"-({a})",
        ]
        return self.pick(forms + [f"({b} {sign} {a})" for sign in "+-*"])

    def number(self, depth):
        return self.real(depth) if self.random.random() < 0.3 else self.integer(depth)

    def pair(self, depth, element):
        x, y = self.integer(1), self.integer(1)
        if not depth:
            four = f"({element}4)(1, {x}, 3, {y})"
            return self.pick([f"({element}2)({x}, {y})", f"({element}2)({x})", f"({four}).wy"])
        a, b = self.pair(depth - 1, element), self.pair(depth - 1, element)
        forms = [
            f"({a} {self.pick('&|^')} ({element})({x}))",
            f"({a} >> {b})",
            f"({a} > {b} ? {a} : ({element}){x})",
            f"as_{element}2(!{a})",
            f"({x} ? ~{a} : {b})",
            f"max({a}, {b})",
        ]
        return self.pick(forms)

    def expression(self):
        self.is_constant = self.random.random() < 0.4
        match self.random.randrange(4):
            case 0:
                return f"as_long((double)({self.real(3)}))"
            case 1:
                return f"({self.pair(2, self.pick(INTEGERS[1:]))}).{self.pick('xy')}"
        return self.integer(3)


def differences(seed, devices):
    """The expressions that the two devices do not agree on."""
    generator = Generator(seed)
    expressions = [generator.expression() for _ in range(COUNT)]
    lines = [
        f"{name} a_{name} = in[{index}]{' * 1e-12' * (name in REALS)};"
        for index, name in enumerate(INTEGERS + REALS)
    ]
    # These are constants only to a compiler that follows variables.
    lines += [f"{name} b_{name} = {generator.pick(WHOLE_CONSTANTS)};" for name in INTEGERS + REALS]
    lines += [f"out[{ITEMS * index}] = {each};" for index, each in enumerate(expressions)]
    with warnings.catch_warnings(action="ignore"):
        kernel = oc.compile(HEAD + "\n".join(lines) + "}", optimize=False).k
    first, second = results = np.zeros((2, COUNT, ITEMS), np.int64)
    for device, out in zip(devices, results, strict=True):
        with oc.device(device):
            kernel[1, ITEMS](WORDS, out)
    assert first.any()
    return [expressions[index] for index in np.flatnonzero((first != second).any(axis=1))]


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]))
    found = [f"{seed}: {each}" for seed in seeds for each in differences(seed, sys.argv[3:])]
    print(*found, f"{COUNT * len(seeds)} expressions, {len(found)} differ", sep="\n")
    sys.exit(bool(found))
