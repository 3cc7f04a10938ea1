"""Signatures that are read from another compiler's SPIR-V."""

import numpy as np
import pyopencl.cltypes
import pytest
from helpers import need, write

import openclc_py as oc
from openclc_py.options import Options
from openclc_py.runtime import spirv_opcodes, spirv_words
from openclc_py.toolchain import clang

SOURCE = """typedef struct __attribute__((packed)) { char a; float b[2]; } Pair;
kernel void k(global float *x, Pair p, int4 v) { *x = p.b[1] + v.y; }"""


@pytest.fixture(scope="module")
def binary():
    return clang.compile_spirv(SOURCE, ["-O2"], Options())[0]


def test_a_packed_struct_and_a_vector_with_no_sign(binary):
    need(any(device.spirv_versions for device in oc.devices()), "a driver that takes SPIR-V")
    kernel, x = oc.load(write("k.spv", binary)).k, np.zeros(1, np.float32)
    with next(device for device in oc.devices() if device.spirv_versions):
        kernel[1, 1](x, (1, (2, 30)), pyopencl.cltypes.make_int4(0, -4, 0, 0))
        assert x[0] == 26
        with pytest.raises(TypeError, match="of k: expected 4 values"):
            kernel[1, 1](x, (1, (2, 30)), None)


def test_a_file_that_is_cut_short(binary):
    header, code = spirv_words.decode(binary)
    end = [each[0] for each in code].index(spirv_opcodes.FUNCTION)
    with pytest.raises(oc.CompileError, match="a kernel's code is missing"):
        oc.load(write("k.spv", spirv_words.encode(header, code[:end])))
