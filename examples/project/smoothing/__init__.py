"""A package around a generated module, kernels.py, which `make` writes beside this file."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smoothing import kernels


def smooth(values: ArrayLike, gain: float = 1, bias: float = 0) -> NDArray[np.float32]:
    given = np.ascontiguousarray(values, np.float32)
    result = np.empty_like(given)
    kernels.smooth.over(len(given))(given, result, len(given), (gain, bias))
    return result
