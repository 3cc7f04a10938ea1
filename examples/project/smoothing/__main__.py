import numpy as np

from smoothing import kernels, smooth

width = np.count_nonzero(smooth(np.arange(64) == 32))
if width != 2 * kernels.RADIUS + 1:
    raise SystemExit("Failed")
print(f"Passed: a spike spreads over {width} elements")
