"""The jobs of interfaces.py, as interface_jobs.cl has them."""

import math

import numpy as np

import openclc_py as oc


@oc.kernel
def resample(x, y, n):
    i = oc.global_id(0)
    if i < n:
        place = np.float32(i) * 0.37
        part = place - int(place)
        y[i] = (1 - part) * x[int(place)] + part * x[int(place) + 1]


@oc.kernel
def chase(x, y, n):
    i = oc.global_id(0)
    if i < n:
        at = i
        for _ in range(4):
            at = int(x[at] * 0.9)
        y[i] = x[at]


@oc.kernel
def ring_down(x, y, n):
    i = oc.global_id(0)
    if i < n:
        y[i] = math.exp(x[i] * -0.002) * math.cos(x[i] * 0.1) + math.sqrt(x[i])


@oc.kernel
def dilate(x, y, n):
    i = oc.global_id(0)
    if i < n:
        most = np.float32(0)
        for step in range(-7, 8):
            most = max(most, x[min(max(i + step, 0), n - 1)])
        y[i] = most


@oc.kernel
def scan(x, y, n):
    sums = oc.local_array(128, np.float32)
    i, t = oc.global_id(0), oc.local_id(0)
    total = x[i] if i < n else np.float32(0)
    for level in range(7):
        sums[t] = total
        oc.barrier()
        if t >= 1 << level:
            total += sums[t - (1 << level)]
        oc.barrier()
    if i < n:
        y[i] = total
