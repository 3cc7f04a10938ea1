"""Runs a Python kernel's own function in CPython, as the reference for its results."""

import importlib.util
import itertools
import warnings
from unittest import mock

import numpy as np
from helpers import write

import openclc_py as oc

_numbers = itertools.count()


def module_of(text):
    path = write(f"kernels{next(_numbers)}.py", text).absolute()
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def in_cpython(kernel, size, *arguments):
    """Gives the arguments as the work-items leave them, in copies."""
    copies = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
    size = (*np.atleast_1d(size).tolist(), 1, 1)[:3]
    stand_ins = {"global_id": lambda axis: place[axis], "global_size": size.__getitem__}
    with mock.patch.multiple(oc, **stand_ins), warnings.catch_warnings(action="ignore"):
        for place in itertools.product(*map(range, size)):  # noqa: B007
            kernel.python_function(*copies)
    return copies


def assert_as_in_cpython(kernel, size, *arguments, tolerance=0):
    expected = in_cpython(kernel, size, *arguments)
    kernel.over(size)(*arguments)
    for found, wanted in zip(arguments, expected, strict=True):
        if isinstance(found, np.ndarray) and tolerance:
            np.testing.assert_allclose(found, wanted, tolerance, tolerance)
        elif isinstance(found, np.ndarray):
            np.testing.assert_array_equal(found, wanted)
