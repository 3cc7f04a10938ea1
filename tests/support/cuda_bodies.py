"""Runs statements as the body of a CUDA kernel, whose thread `t` has an array `x` for results."""

import numpy as np

import openclc_py as oc


def results_of(body, threads, head=""):
    source = f"{head}\n__global__ void k(double *x) {{ int t = threadIdx.x; {body} }}"
    oc.compile(source, language="cuda").k[1, threads](x := np.zeros(threads))
    return x.tolist()
