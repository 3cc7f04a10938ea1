"""What a kernel cannot do is an error at its line, which says what to write instead."""

import numpy as np
import pytest
from cpython import module_of

import openclc_py as oc

HEAD = """\
import dataclasses, math, numpy as np, openclc_py as oc
OBJECT, TABLE, OPTIONS, THING = object(), np.ones(3), {"n": 1}, dataclasses.make_dataclass("T", [], namespace={"__call__": print})()
def again(n): return again(n - 1) if n else 0
def sometimes(n):
    if n: return 1
@oc.kernel
def k(x, n):
    y = 0
"""
CASES = """\
y = [1, 2]                                 | no lists; use a tuple
y = np.zeros(3)                            | cannot allocate .* use oc.private_array
y = sum(v for v in x)                      | write a for loop
y = {1: 2}                                 | no dicts
y = TABLE[0]                               | pass an array as an argument
y = OPTIONS["n"]                           | is a dict, which a kernel cannot capture
y = THING(1)                               | cannot call THING
y = OBJECT.value                           | pass its numbers as arguments
y = missing                                | 'missing' is not defined
y = x.sum()                                | has no 'sum' in a kernel; loop over
y = x + 1                                  | one element at a time
x[:] = 0                                   | write a loop
y = x[n / 2]                               | divide with //
y = x[0, 1]                                | too many for a 1-D
y = x[0] & 1                               | & is not defined for float32 and int
y = np.uint8(n) + 256                      | 256 is out of range for uint8
y = n * 2**64                              | write np.uint64
y = sorted(x)                              | cannot call sorted
y = np.linalg.norm(x)                      | cannot call np.linalg.norm
y = (lambda: 1)()                          | no lambdas
x[0] = sometimes(n)                        | can be int and None here
x[0] = (x if n else 1)                     | give it one type
y = oc.local_array(n, np.float32)          | needs a constant shape
y = oc.private_array(2, np.float16)        | no float16
y = oc.private_array(2, "f4,,")            | a dtype is needed
y = oc.global_id(n)                        | constant axis
oc.atomic_and(x, 0, 1)                     | array of integers
x[0] = 1j                                  | use .real
x[0] = "text"                              | number is needed here, not a str
a, b = 1, 2, 3                             | cannot unpack a tuple of 3
y = (1, 2)[2]                              | no item 2
return 1                                   | write the result to an array
import os                                  | import it outside
global TABLE; TABLE = 1                    | write to an array
with x: pass                               | move it to the host
for v in n: pass                           | use range
y = x.dtype(3)                             | cannot be called
y = x[2**70]                               | have 64 bits
y = np.uint64(n) * 3 % 2**64               | leave out the % 2
y = np.uint64(2**64)                       | out of range for uint64
y = oc.grid(1)                             | is oc.global_id.0.
print(x)                                   | print its elements
"""


@pytest.mark.parametrize("case", CASES.splitlines(), ids=lambda case: case.split("  ")[0])
def test_unsupported(case):
    line, message = map(str.strip, case.rsplit("|", 1))
    with pytest.raises(oc.CompileError, match=message) as caught:
        module_of(f"{HEAD}    {line}\n").k.source(np.ones(1, np.float32), 1)
    assert ".py:9:" in str(caught.value).splitlines()[0]
    assert f"\n    {line}\n" in str(caught.value)


def test_an_error_in_a_helper_shows_its_call():
    with pytest.raises(oc.CompileError) as caught:
        module_of(f"{HEAD}    again(n)\n").k.source(np.ones(1), 1)
    first, *_, note, quote, _ = str(caught.value).splitlines()
    assert ":3:22: error: again() is recursive" in first
    assert (note.endswith(":9:5: note: again() is called here"), quote) == (True, "    again(n)")


def test_the_compilers_frames_do_not_bury_the_message():
    with pytest.raises(oc.CompileError) as caught:
        module_of(f"{HEAD}    y = [1]\n").k.over(1)(np.ones(1), 1)
    assert not any("parser" in str(entry.path) for entry in caught.traceback)


def test_a_function_without_source():
    exec("def k(x): pass", scope := {})
    with pytest.raises(oc.CompileError, match="define it in a file"):
        oc.kernel(scope["k"]).source(1)
    helper = scope["k"]

    @oc.kernel
    def caller(x):
        helper(x)

    with pytest.raises(oc.CompileError, match="define it in a file"):
        caller.source(1)
