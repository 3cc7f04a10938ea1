"""Ten kernels as a user of numba-cuda writes them. ordinary_kernels.cl has the same in OpenCL C."""

import math

import numpy as np

import openclc_py as oc


def saxpy(a, x, y, out):
    i = oc.global_id(0)
    if i < out.shape[0]:
        out[i] = a * x[i] + y[i]


def matmul(a, b, c):
    i, j = oc.global_id(0), oc.global_id(1)
    if i < c.shape[0] and j < c.shape[1]:
        total = 0.0
        for k in range(a.shape[1]):
            total += a[i, k] * b[k, j]
        c[i, j] = total


def matvec(a, x, y):
    i = oc.global_id(0)
    if i < a.shape[0]:
        total = 0.0
        for k in range(a.shape[1]):
            total += a[i, k] * x[k]
        y[i] = total


def transpose(src, dst):
    x, y = oc.global_id(0), oc.global_id(1)
    if y < src.shape[0] and x < src.shape[1]:
        dst[x, y] = src[y, x]


def heat(old, new, rate):
    x, y = oc.global_id(0), oc.global_id(1)
    if 0 < y < old.shape[0] - 1 and 0 < x < old.shape[1] - 1:
        around = old[y - 1, x] + old[y + 1, x] + old[y, x - 1] + old[y, x + 1]
        new[y, x] = old[y, x] + rate * (around - 4.0 * old[y, x])


def blur(src, dst, radius):
    x, y = oc.global_id(0), oc.global_id(1)
    height, width = src.shape
    if x >= width or y >= height:
        return
    total, count = 0.0, 0
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            if 0 <= y + dy < height and 0 <= x + dx < width:
                total += src[y + dy, x + dx]
                count += 1
    dst[y, x] = total / count


def histogram(x, counts):
    i = oc.global_id(0)
    if i < x.shape[0]:
        oc.atomic_add(counts, int(x[i] * counts.shape[0]), 1)


def nbody(at, pull):
    i = oc.global_id(0)
    if i < at.shape[0]:
        ax, ay, az = 0.0, 0.0, 0.0
        for j in range(at.shape[0]):
            dx, dy, dz = at[j, 0] - at[i, 0], at[j, 1] - at[i, 1], at[j, 2] - at[i, 2]
            inverse = 1.0 / math.sqrt(dx * dx + dy * dy + dz * dz + 0.01)
            weight = inverse * inverse * inverse
            ax += dx * weight
            ay += dy * weight
            az += dz * weight
        pull[i, 0], pull[i, 1], pull[i, 2] = ax, ay, az


def mandelbrot(image, most):
    x, y = oc.global_id(0), oc.global_id(1)
    height, width = image.shape
    if x < width and y < height:
        c, z, steps = complex(3.0 * x / width - 2.0, 2.0 * y / height - 1.0), 0j, 0
        while steps < most and z.real * z.real + z.imag * z.imag <= 4.0:
            z = z * z + c
            steps += 1
        image[y, x] = steps


def block_sums(x, sums):
    tile = oc.local_array(256, np.float32)
    i, t = oc.global_id(0), oc.local_id(0)
    tile[t] = x[i] if i < x.shape[0] else 0.0
    oc.barrier()
    stride = 128
    while stride > 0:
        if t < stride:
            tile[t] += tile[t + stride]
        oc.barrier()
        stride //= 2
    if t == 0:
        sums[oc.group_id(0)] = tile[0]
