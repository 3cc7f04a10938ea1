"""The same .cu files under nvcc and openclc, on an NVIDIA GPU: kernels, launches and compiling."""

import os
import statistics
import sys
import tempfile
from collections import defaultdict

from common import HERE, NVCC, OPENCLC, output_of, seconds

# As an installation that lacks the cuda extra builds it.
WITHOUT_PTX = [
    *(sys.executable, "-c"),
    "from openclc_py.runtime import installation; installation.has_cuda_extra = lambda: False\n"
    "import openclc_py.cli; openclc_py.cli.main()",
]


def compare(source, builds, rounds, **variables):
    """For each build, the medians of what the program prints, and of its whole time."""
    samples = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        for index, (name, (compiler, _)) in enumerate(builds.items()):
            command = [*compiler, HERE / source, "-o", f"{folder}/{index}"]
            samples[name]["compiling"] += [
                1e3 * seconds(lambda c=command: output_of(*c)) for _ in range(3)
            ]
        for _ in range(rounds):
            for index, (name, (_, device)) in enumerate(builds.items()):
                environment, lines = os.environ | variables | {"OPENCLC_DEVICE": device}, []

                def run(program=f"{folder}/{index}", environment=environment, lines=lines):
                    lines += output_of(program, env=environment).splitlines()

                samples[name]["process"].append(1e3 * seconds(run))
                for label, value in map(str.split, lines):
                    samples[name][label].append(float(value))
    print(f"{source}, milliseconds\n{'':14}", *(f"{name:>22}" for name in builds))
    for label, first in next(iter(samples.values())).items():
        times = [statistics.median(samples[name][label]) for name in builds]
        print(f"{label:14}", *(f"{t:13.4f} {t / statistics.median(first):7.3f}x" for t in times))


compare(
    "as_written.cu",
    {"nvcc": (NVCC, ""), "openclc -O0": ([*OPENCLC, "-O0"], "cuda")},
    3,
)
compare(
    "tiny_launches.cu",
    {
        "nvcc": (NVCC, ""),
        "PTX, CUDA": (OPENCLC, "cuda"),
        "PTX, OpenCL": (OPENCLC, "opencl"),
        "source, OpenCL": (WITHOUT_PTX, "opencl"),
    },
    7,
    CUDA_CACHE_DISABLE="1",
)
